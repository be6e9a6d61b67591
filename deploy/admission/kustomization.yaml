# The admission policy on pods, which the components surge and steer include.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - admission-policy.yaml
  - binding.yaml
