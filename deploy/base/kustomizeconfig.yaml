# kubectl 1.30's kustomize does not know this reference. A namePrefix would leave each binding without its policy.
nameReference:
  - group: admissionregistration.k8s.io
    kind: ValidatingAdmissionPolicy
    fieldSpecs:
      - group: admissionregistration.k8s.io
        kind: ValidatingAdmissionPolicyBinding
        path: spec/policyName
