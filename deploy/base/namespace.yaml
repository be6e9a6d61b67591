apiVersion: v1
kind: Namespace
metadata:
  name: reseat
  labels:
    pod-security.kubernetes.io/enforce: restricted
