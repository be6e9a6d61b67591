# Move pods off nodes whose kubelet is older than 1.33, as newer nodes have room for them.
# Needs the chart's permissions.steer, or the component steer for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

# The scheduler does not know the rule, and would often put a replacement back.
moves: {steer: true}

profiles:
  - name: old-kubelets
    pluginConfig:
      - name: RemovePodsMatching
        args:
          rules:
            - name: old-kubelet
              # `true` accepts the leading v. Going by the minor version keeps v1.33.0-eks-1 from counting as older.
              nodeExpression: semver(object.status.nodeInfo.kubeletVersion, true).minor() < 33
              action: Move
    plugins:
      deschedule:
        enabled: [RemovePodsMatching]
