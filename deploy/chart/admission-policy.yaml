# Confines Reseat's permission to patch pods to the patches of surge and steering. The chart and the kustomize components have the same file.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: reseat-pods
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods, pods/status]
  # This holds under any namespace, prefix or suffix that a kustomization sets. The chart names its own account instead.
  matchConditions:
    - name: reseat
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:[^:]*reseat')
  variables:
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: oldLabels
      expression: oldObject.metadata.?labels.orValue({})
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: oldObject.metadata.?annotations.orValue({})
    - name: changedLabels
      expression: |-
        variables.labels.filter(k, variables.oldLabels[?k] != variables.labels[?k]) +
        variables.oldLabels.filter(k, !(k in variables.labels))
    - name: changedAnnotations
      expression: |-
        variables.annotations.filter(k, variables.oldAnnotations[?k] != variables.annotations[?k]) +
        variables.oldAnnotations.filter(k, !(k in variables.annotations))
    - name: owners
      expression: object.metadata.?ownerReferences.orValue([])
    - name: oldOwners
      expression: oldObject.metadata.?ownerReferences.orValue([])
    - name: controller
      expression: variables.owners.filter(o, o.?controller.orValue(false))
    - name: oldController
      expression: variables.oldOwners.filter(o, o.?controller.orValue(false))
    # From the ReplicaSet <name>-<hash> to the Deployment <name>. The record must name the ReplicaSet that the pod had.
    - name: detaches
      expression: |-
        'pod-template-hash' in variables.oldLabels && !('pod-template-hash' in variables.labels) &&
        !('reseat/detached' in variables.oldLabels) && variables.labels[?'reseat/detached'] == variables.oldLabels[?'pod-template-hash'] &&
        variables.oldController.exists(set, set.apiVersion == 'apps/v1' && set.kind == 'ReplicaSet' &&
          variables.annotations[?'reseat/move'].orValue('').startsWith('{"replicaSetUID":"' + set.uid + '","replicaSet":"' + set.name + '"') &&
          variables.controller.exists(deployment, deployment.apiVersion == 'apps/v1' && deployment.kind == 'Deployment' &&
            set.name == deployment.name + '-' + variables.oldLabels['pod-template-hash']))
    # Back to the recorded ReplicaSet. With no controller, the ReplicaSet adopts the pod by its label.
    - name: attaches
      expression: |-
        'reseat/detached' in variables.oldLabels && !('reseat/detached' in variables.labels) && !('reseat/move' in variables.annotations) &&
        variables.labels[?'pod-template-hash'] == variables.oldLabels[?'reseat/detached'] &&
        variables.oldController.all(deployment, deployment.apiVersion == 'apps/v1' && deployment.kind == 'Deployment') &&
        variables.controller.all(set, set.apiVersion == 'apps/v1' && set.kind == 'ReplicaSet' &&
          variables.oldAnnotations[?'reseat/move'].orValue('').startsWith('{"replicaSetUID":"' + set.uid + '","replicaSet":"' + set.name + '"'))
    - name: gates
      expression: object.spec.?schedulingGates.orValue([])
    - name: oldGates
      expression: oldObject.spec.?schedulingGates.orValue([])
    - name: ownPod
      expression: request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':' + oldObject.spec.?serviceAccountName.orValue('')
  validations:
    - expression: |-
        dyn(object.spec).all(k, k == 'schedulingGates' || (k in dyn(oldObject.spec) && dyn(object.spec)[k] == dyn(oldObject.spec)[k])) &&
        dyn(oldObject.spec).all(k, k == 'schedulingGates' || k in dyn(object.spec)) &&
        (variables.gates == variables.oldGates || variables.gates == variables.oldGates.filter(gate, gate.name != 'reseat/steer'))
      message: Reseat may change nothing in a pod's spec but its own scheduling gate.
    - expression: |-
        dyn(object.status).all(k, k == 'nominatedNodeName' || (k in dyn(oldObject.status) && dyn(object.status)[k] == dyn(oldObject.status)[k])) &&
        dyn(oldObject.status).all(k, k == 'nominatedNodeName' || k in dyn(object.status)) &&
        (!has(object.status.nominatedNodeName) || object.status.?nominatedNodeName == oldObject.status.?nominatedNodeName ||
          variables.oldGates.exists(gate, gate.name == 'reseat/steer'))
      message: Reseat may change nothing in a pod's status but the nomination, and set that only while the pod has its gate.
    - expression: variables.changedLabels.all(k, k in ['pod-template-hash', 'reseat/detached'] || (k == 'reseat/leader' && variables.ownPod))
      message: Reseat may change only the labels pod-template-hash and reseat/detached, and reseat/leader on its own pods.
    - expression: variables.changedAnnotations.all(k, k in ['reseat/move', 'controller.kubernetes.io/pod-deletion-cost', 'reseat/deletion-cost-before'])
      message: Reseat may change only its own annotations and the deletion cost.
    - expression: |-
        object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) &&
        object.metadata.?generateName == oldObject.metadata.?generateName &&
        variables.owners.filter(o, !o.?controller.orValue(false)) == variables.oldOwners.filter(o, !o.?controller.orValue(false))
      message: Reseat may not change a pod's finalizers, its generateName, or an owner that is not its controller.
    - expression: |-
        (variables.changedLabels.all(k, k == 'reseat/leader') && !('reseat/move' in variables.changedAnnotations) && variables.controller == variables.oldController) ||
        variables.detaches || variables.attaches
      message: Reseat may only hand a pod from its ReplicaSet to that ReplicaSet's Deployment, and back.
