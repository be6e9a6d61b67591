# Remove pods that have finished, keep crashing or never start.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

# In any five minutes, or in --descheduling-interval if that is given.
maxNoOfPodsToEvictPerNamespace: 50

safety:
  allowDowntime: false

profiles:
  - name: finished
    pluginConfig:
      # A finished pod has no more use for its scratch space.
      - name: DefaultEvictor
        args:
          podProtections:
            defaultDisabled: [FailedBarePods, PodsWithLocalStorage]
      # The hour counts from the pod's creation. Jobs keep their failures, for the logs.
      - name: RemoveFailedPods
        args:
          minPodLifetimeSeconds: 3600
          excludeOwnerKinds: [Job]
      - name: PodLifeTime
        args:
          states: [Succeeded]
          maxPodLifeTimeSeconds: 86400
    plugins:
      deschedule:
        enabled: [RemoveFailedPods, PodLifeTime]

  # A profile holds each plugin once, so a second lifetime rule needs a second profile.
  - name: stuck
    pluginConfig:
      - name: RemovePodsHavingTooManyRestarts
        args:
          podRestartThreshold: 20
          states: [CrashLoopBackOff]
          includingInitContainers: true
      - name: PodLifeTime
        args:
          states: [ContainerCreating, PodInitializing]
          maxPodLifeTimeSeconds: 1800
    plugins:
      deschedule:
        enabled: [RemovePodsHavingTooManyRestarts, PodLifeTime]
