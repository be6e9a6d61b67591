# Lets Reseat write the CA bundle of a webhook configuration, and nothing else. The chart and the kustomize component have the same file.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: reseat-webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [mutatingwebhookconfigurations]
  # This holds under any namespace, prefix or suffix that a kustomization sets. The chart names its own account instead.
  matchConditions:
    - name: reseat
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:[^:]*reseat')
  validations:
    - expression: |-
        object.webhooks.map(w, w.name) == oldObject.webhooks.map(w, w.name) &&
        object.webhooks.all(w, oldObject.webhooks.exists(old, old.name == w.name && size(dyn(w)) == size(dyn(old)) &&
          dyn(w).all(k, k == 'clientConfig' || (k in dyn(old) && dyn(w)[k] == dyn(old)[k])) &&
          w.clientConfig.?service == old.clientConfig.?service && w.clientConfig.?url == old.clientConfig.?url)) &&
        object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers
      message: Reseat may change only the CA bundle.
