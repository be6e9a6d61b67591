apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reseat
labels:
  - pairs:
      app.kubernetes.io/name: reseat
resources:
  - namespace.yaml
  - podmove-crd.yaml
  - podmove-policy.yaml
  - rbac.yaml
  - deployment.yaml
configMapGenerator:
  - name: reseat-policy
    files:
      - policy.yaml
    options:
      # Reseat watches the ConfigMap, so a new policy needs no new name and no restart.
      disableNameSuffixHash: true
configurations:
  - kustomizeconfig.yaml
