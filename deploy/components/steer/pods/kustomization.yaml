# Under a name of its own, so that the component surge can be used too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -steer
resources:
  - ../../../admission
