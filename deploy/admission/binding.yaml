apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: reseat-pods
spec:
  policyName: reseat-pods
  validationActions: [Deny]
