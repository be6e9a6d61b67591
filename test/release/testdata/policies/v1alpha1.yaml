# Every key that this version has of its own.
apiVersion: descheduler/v1alpha1
kind: DeschedulerPolicy
nodeSelector: pool=spot
maxNoOfPodsToEvictPerNode: 1
maxNoOfPodsToEvictPerNamespace: 2
evictLocalStoragePods: true
evictDaemonSetPods: true
evictSystemCriticalPods: false
evictFailedBarePods: true
ignorePvcPods: true
triggers: []
queue: {burst: 1000}
safety: {mode: Enforce}
scheduler: {scoringStrategy: LeastAllocated}
strategies:
  PodLifeTime:
    enabled: true
    weight: 1
    mode: DryRun
    params:
      namespaces: {include: [shop]}
      labelSelector: {matchLabels: {app: web}}
      thresholdPriority: 1000
      podLifeTime: {maxPodLifeTimeSeconds: 60, states: [Pending], podStatusPhases: [Running]}
  RemoveFailedPods:
    enabled: true
    params:
      namespaces: {exclude: [shop]}
      thresholdPriorityClassName: high
      failedPods: {excludeOwnerKinds: [Job], minPodLifetimeSeconds: 60, reasons: [OOMKilled], includingInitContainers: true}
  RemovePodsHavingTooManyRestarts:
    enabled: true
    params: {podsHavingTooManyRestarts: {podRestartThreshold: 3, includingInitContainers: true}}
  RemovePodsViolatingInterPodAntiAffinity:
    enabled: true
    params: {nodeFit: true}
  RemovePodsViolatingNodeAffinity:
    enabled: true
    params: {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}
  RemovePodsViolatingNodeTaints:
    enabled: true
    params: {includePreferNoSchedule: true, includedTaints: [a]}
  RemovePodsViolatingTopologySpreadConstraint:
    enabled: true
    params: {includeSoftConstraints: true}
  RemoveDuplicates:
    enabled: true
    params: {removeDuplicates: {excludeOwnerKinds: [Job]}}
  LowNodeUtilization:
    enabled: true
    params:
      nodeResourceUtilizationThresholds: {thresholds: {cpu: 10}, targetThresholds: {cpu: 20}, useDeviationThresholds: true, numberOfNodes: 1}
  HighNodeUtilization:
    enabled: false
    params: {excludedTaints: [a]}
