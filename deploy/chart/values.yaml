# Names follow the chart of kubernetes-sigs/descheduler, so that its values files carry over.

image:
  # No image is published. Build one with `make image` and push it to your registry.
  repository: reseat
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The policy without its apiVersion and kind. It goes through `tpl`, and a change restarts nothing.
# - With `profiles` (or v1alpha1's `strategies`), it is the whole policy.
# - Without, it is laid over the cautious policy.yaml in this chart. That is not the default here, because Helm would
#   merge its `triggers` into your policy.
# - With null, no ConfigMap is made. Supply <fullname>-policy, with the key policy.yaml.
deschedulerPolicy: {}
# Empty means descheduler/v1alpha1 for a policy with `strategies`, else descheduler/v1alpha2.
deschedulerPolicyAPIVersion: ""

# The window over which the maxNoOfPodsToEvict caps count; empty means 5m. It does not delay any reaction.
deschedulingInterval: ""

# Further flags. `dry-run: true` becomes --dry-run=true, and `dry-run: ""` becomes --dry-run.
cmdOptions: {}

replicas: 1
leaderElection:
  # More than one replica needs it. Without it, a rollout stops the old pod before it starts the new one.
  enabled: true
  leaseDuration: 15s
  renewDeadline: 10s
  retryPeriod: 2s
  # Empty means the release's full name and its namespace.
  resourceName: ""
  resourceNamespace: ""

permissions:
  # Permission to patch pods, which moves.surge needs, and a ValidatingAdmissionPolicy that confines it (Kubernetes 1.30).
  # It does not follow the policy, because turning surge off must leave permission to attach a detached pod again.
  surge: false
  # The same for moves.steer, with a mutating webhook on the creation of pods. Read docs/steering.md on what that is trusted with.
  steer: false
# Private GKE clusters reach 10250 without a further firewall rule.
webhookPort: 10250
# For a cluster whose API server cannot reach pods, such as EKS with an overlay network. It needs another webhookPort.
hostNetwork: false

# The PodMove CRD, its admission policy and the permissions, for history, `reseat move`, `drain` and `approve`.
# Unset, it is on with rbac.create, on Kubernetes 1.30 or later, unless another installation has the CRD.
podMoves: null

# Run `reseat cleanup` after `helm uninstall`, if Reseat could have left a detached pod, a gate or a taint.
cleanupOnUninstall: true

rbac:
  # The permissions to patch nodes, to read usage metrics and to read Prometheus's token follow from deschedulerPolicy.
  create: true
  # Further rules for the ClusterRole, such as those permissions for a policy that you supply yourself.
  extraRules: []

serviceAccount:
  create: true
  # Empty means the release's full name.
  name: ""
  annotations: {}

service:
  # A headless Service for /metrics. serviceMonitor.enabled implies it.
  enabled: false
  ipFamilyPolicy: ""
  ipFamilies: []

serviceMonitor:
  enabled: false
  # Empty means the release's namespace.
  namespace: ""
  additionalLabels: {}
  interval: ""
  # Metrics have namespace labels of their own, which the target's must not replace.
  honorLabels: true
  # The certificate is self-signed unless cmdOptions names one.
  insecureSkipVerify: true
  serverName: ""
  metricRelabelings: []
  relabelings: []

podDisruptionBudget:
  # Allows one unavailable pod, unless minAvailable or maxUnavailable is set.
  enabled: false
  # IfHealthyBudget or AlwaysAllow. Empty leaves it to Kubernetes.
  unhealthyPodEvictionPolicy: ""
  annotations: {}

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 256Mi
# GOMEMLIMIT. Empty means 78% of a memory limit that is written in Mi, Gi, M or G.
goMemoryLimit: ""

podSecurityContext:
  seccompProfile:
    type: RuntimeDefault
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

livenessProbe:
  httpGet:
    path: /healthz
    port: https
    scheme: HTTPS
  periodSeconds: 20
  timeoutSeconds: 5
readinessProbe:
  httpGet:
    path: /readyz
    port: https
    scheme: HTTPS
  periodSeconds: 10
  timeoutSeconds: 5

nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations: []
topologySpreadConstraints: []
priorityClassName: ""
dnsConfig: {}

command: []
env: []
initContainers: []
extraVolumes: []
extraVolumeMounts: []

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
commonLabels: {}
deploymentAnnotations: {}
podLabels: {}
podAnnotations: {}
