# What an operator of kubernetes-sigs/descheduler's chart might bring, with only the image changed.
kind: Deployment
schedule: "*/10 * * * *"
suspend: false
image:
  repository: example.com/reseat
  tag: ""
imagePullSecrets:
command: [/bin/descheduler]
cmdOptions:
  v: 3
  dry-run:
  client-connection-burst: 1000000
replicas: 2
leaderElection:
  enabled: true
  resourceLock: leases
  resourceName: descheduler
  resourceNamescape: kube-system
deschedulerPolicyAPIVersion: descheduler/v1alpha2
deschedulerPolicy:
  profiles:
    - name: zones
      pluginConfig:
        - name: RemovePodsViolatingTopologySpreadConstraint
      plugins:
        balance:
          enabled: [RemovePodsViolatingTopologySpreadConstraint]
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {cpu: 500m, memory: 1Gi}
priorityClassName: system-cluster-critical
tolerations:
  - {key: dedicated, operator: Exists}
commonLabels: {team: platform}
podAnnotations: {example.com/owner: platform}
livenessProbe:
  httpGet: {path: /healthz, port: 10258, scheme: HTTPS}
serviceAccount:
  create: true
  name:
service:
  enabled: true
serviceMonitor:
  enabled: true
  interval: 30s
  serverName: null
podDisruptionBudget:
  enabled: true
  minAvailable: 1
