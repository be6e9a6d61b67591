rule_files: [../../../deploy/monitoring/alerts.yaml]
tests:
  - name: a healthy leader and its standby raise nothing
    interval: 1m
    input_series:
      - {series: 'reseat_leader{job="r",instance="a"}', values: 1x60}
      - {series: 'reseat_leader{job="r",instance="b"}', values: 0x60}
      - {series: 'reseat_synced{job="r",instance="a"}', values: 1x60}
      - {series: 'reseat_outage_brake{job="r",instance="a"}', values: 0x60}
      - {series: 'reseat_policy_last_reload_successful{job="r",instance="a"}', values: 1x60}
      - {series: 'reseat_panics_total{job="r",instance="a"}', values: 0x60}
      - {series: 'reseat_queue_depth{job="r",instance="a"}', values: 5000x5 0x55}
      - {series: 'reseat_eviction_failures_total{job="r",instance="a",result="BudgetClosed"}', values: 0+1x60}
      - {series: 'reseat_outcomes_total{job="r",instance="a",outcome="helped",strategy="S"}', values: 0+9x60}
      - {series: 'reseat_outcomes_total{job="r",instance="a",outcome="futile",strategy="S"}', values: 0+1x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 45m, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'reseat_leader{job="r",instance="a"}', values: 0x60}
      - {series: 'reseat_synced{job="r",instance="a"}', values: 0x60}
      - {series: 'reseat_outage_brake{job="r",instance="a"}', values: 1x60}
      - {series: 'reseat_policy_last_reload_successful{job="r",instance="a"}', values: 0x60}
      - {series: 'reseat_panics_total{job="r",instance="a"}', values: 0x40 1x20}
      - {series: 'reseat_queue_depth{job="r",instance="a"}', values: 5000x60}
      - {series: 'reseat_surges_total{job="r",instance="a",step="AttachFailed"}', values: 0x20 1x40}
      - {series: 'reseat_detached_pods{job="r",instance="a"}', values: 1x60}
      - {series: 'reseat_eviction_failures_total{job="r",instance="a",result="Forbidden"}', values: 0+1x60}
      - {series: 'reseat_outcomes_total{job="r",instance="a",outcome="futile",strategy="S"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="ReseatNoLeader"}', value: 1}
          - {labels: '{alertname="ReseatOutOfSync"}', value: 1}
          - {labels: '{alertname="ReseatOutageBrake"}', value: 1}
          - {labels: '{alertname="ReseatPolicyRejected"}', value: 1}
          - {labels: '{alertname="ReseatPanicked"}', value: 1}
          - {labels: '{alertname="ReseatCannotAttach"}', value: 1}
          - {labels: '{alertname="ReseatQueueBacklog"}', value: 1}
          - {labels: '{alertname="ReseatEvictionsFailing"}', value: 1}
          - {labels: '{alertname="ReseatEvictionsFutile"}', value: 1}
  - name: no series at all
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{alertname="ReseatAbsent"}', value: 1}]
