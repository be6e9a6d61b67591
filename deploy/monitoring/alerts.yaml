# A Prometheus rule file. For the Prometheus Operator, put `groups` under a PrometheusRule's `spec`.
groups:
  - name: reseat
    rules:
      - alert: ReseatAbsent
        expr: absent(reseat_leader)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No Reseat replica is being scraped.
          description: Check that its pods run and that Prometheus reaches their HTTPS port.
      - alert: ReseatNoLeader
        expr: max without (instance, pod) (reseat_leader) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No Reseat replica holds the lease, so nothing is evicted.
          description: Look in the log for "Cannot reach the lease" or "Missing permission".
      - alert: ReseatOutOfSync
        expr: reseat_synced == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Reseat's view of the cluster is stale, so it evicts nothing.
          description: Look in the log of {{ $labels.instance }} for "Cannot read from the API server" or "Missing permission".
      - alert: ReseatPolicyRejected
        expr: reseat_policy_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reseat rejected its policy and runs on the last good one.
          description: The log has the cause, and so does `reseat validate`.
      - alert: ReseatOutageBrake
        expr: max without (instance, pod) (reseat_outage_brake) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Too many nodes are unready, so Reseat evicts nothing.
          description: Bring the nodes back or delete them. The limit is safety.maxUnreadyNodes.
      - alert: ReseatEvictionsFailing
        expr: sum without (instance, pod) (increase(reseat_eviction_failures_total{result=~"Forbidden|Failed|Unsure|Throttled"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Evictions keep ending as {{ $labels.result }}.
          description: The "Eviction failed" log lines have the API server's answer.
      - alert: ReseatEvictionsFutile
        expr: |
          sum without (instance, pod, outcome) (increase(reseat_outcomes_total{outcome="futile"}[1h])) >= 4
          and
          sum without (instance, pod, outcome) (increase(reseat_outcomes_total{outcome="futile"}[1h]))
            / sum without (instance, pod, outcome) (increase(reseat_outcomes_total[1h])) > 0.5
        labels: {severity: warning}
        annotations:
          summary: Most evictions by {{ $labels.strategy }} did not help.
          description: See the "Backing off" log lines. If kube-scheduler is customised, mirror that in the policy's scheduler block.
      - alert: ReseatCannotAttach
        expr: increase(reseat_surges_total{step="AttachFailed"}[1h]) > 0 and ignoring (step) reseat_detached_pods > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A pod stays detached from its ReplicaSet, so a rollout would leave it running.
          description: The "Cannot attach pod" log line has the API server's answer. `reseat cleanup` attaches it with your own permissions.
      - alert: ReseatQueueBacklog
        expr: reseat_queue_depth > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Reseat cannot keep up with the cluster's changes.
          description: Check {{ $labels.instance }} for CPU throttling, and the policy's queue.evaluationsPerSecond.
      - alert: ReseatPanicked
        expr: increase(reseat_panics_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A strategy panicked, which is a bug in Reseat.
          description: Report the "Evaluation panicked" log line of {{ $labels.instance }}.
