apiVersion: descheduler/v1alpha2
profiles:
  - name: leases
    pluginConfig:
      - name: LeaveExpiringNodes
        args: {label: example.com/lease-ends, notice: 24h}
    plugins:
      deschedule:
        enabled: [LeaveExpiringNodes]
