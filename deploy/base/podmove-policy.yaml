# Says who may ask for a move, and who may approve one. The chart and the kustomize base have the same file.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podmoves.reseat.github.io
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [reseat.github.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [podmoves]
  variables:
    - name: podMove
      expression: authorizer.group('reseat.github.io').resource('podmoves').namespace(request.namespace).name(request.name)
    - name: wasApproved
      expression: oldObject != null && oldObject.spec.?approved.orValue(false)
  validations:
    - expression: >-
        oldObject != null ||
        authorizer.group('').resource('pods').subresource('eviction').namespace(request.namespace).name(object.spec.pod).check('create').allowed()
      reason: Forbidden
      messageExpression: "'A PodMove needs permission to evict its pod: create on pods/eviction, for ' + object.spec.pod + '.'"
    - expression: object.spec.?approved.orValue(false) == variables.wasApproved || variables.podMove.check('approve').allowed()
      reason: Forbidden
      message: Changing spec.approved needs the verb approve on podmoves.
    - expression: oldObject != null || object.spec.origin != 'Controller' || variables.podMove.subresource('status').check('patch').allowed()
      reason: Forbidden
      message: Only Reseat makes a PodMove with the origin Controller.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podmoves.reseat.github.io
spec:
  policyName: podmoves.reseat.github.io
  validationActions: [Deny]
