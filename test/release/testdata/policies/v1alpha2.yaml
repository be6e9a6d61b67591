# Every key of this version, apart from the strategies' args.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
nodeSelector: pool=spot
maxNoOfPodsToEvictPerNode: 1
maxNoOfPodsToEvictPerNamespace: 2
maxNoOfPodsToEvictTotal: 3
gracePeriodSeconds: 30
evictionFailureEventNotification: true
metricsCollector: {enabled: false}
metricsProviders:
  - source: KubernetesMetrics
  - source: Prometheus
    prometheus: {url: "https://prometheus.example", authToken: {secretReference: {namespace: monitoring, name: token}}}
triggers:
  - {event: TaintChanged, after: 10s, enabled: true, nodeSelector: pool=spot, taints: ["example.com/*"], strategies: [RemovePodsViolatingNodeTaints]}
queue: {evaluationsPerSecond: 500, burst: 1000, maxKeyDelay: 5s}
safety:
  mode: Enforce
  evictionsPerSecond: 0.5
  burst: 10
  maxInFlight: 20
  maxUnavailable: 10%
  maxUnreadyNodes: 3
  replacementTimeout: 5m
  backoff: {initial: 5m, max: 24h}
  churn: {movesPerReplica: 2, per: 6h}
  windows: [{schedule: "0 22 * * 1-5", duration: 6h, timeZone: Europe/Berlin, strategies: [RemoveDuplicates]}]
scheduler:
  scoringStrategy: MostAllocated
  defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]
profiles:
  - name: current
    mode: DryRun
    pluginConfig:
      - name: DefaultEvictor
        args:
          nodeFit: true
          nodeSelector: pool=spot
          labelSelector: {matchLabels: {app: web}}
          namespaceLabelSelector: {matchExpressions: [{key: team, operator: In, values: [shop]}]}
          priorityThreshold: {value: 1000}
          minReplicas: 2
          minPodAge: 10m
          noEvictionPolicy: Mandatory
          podProtections:
            defaultDisabled: [PodsWithLocalStorage, DaemonSetPods, SystemCriticalPods, FailedBarePods]
            extraEnabled: [PodsWithPVC, PodsWithoutPDB, PodsWithResourceClaims]
            config: {PodsWithPVC: {protectedStorageClasses: [{name: local}]}}
      - name: RemovePodsViolatingNodeTaints
    plugins:
      deschedule: {enabled: [RemovePodsViolatingNodeTaints], disabled: []}
      filter: {enabled: [DefaultEvictor]}
      preevictionfilter: {enabled: [DefaultEvictor]}
      presort: {enabled: []}
      sort: {enabled: []}
  - name: older
    mode: Paused
    pluginConfig:
      - name: DefaultEvictor
        args:
          priorityThreshold: {name: high}
          evictLocalStoragePods: true
          evictDaemonSetPods: true
          evictSystemCriticalPods: false
          evictFailedBarePods: true
          ignorePvcPods: true
          ignorePodsWithoutPDB: true
      - name: RemoveDuplicates
    plugins:
      balance: {enabled: [RemoveDuplicates]}
