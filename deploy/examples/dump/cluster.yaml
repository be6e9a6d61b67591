# A small cluster to try Reseat on, trimmed from what `kubectl get -o yaml` prints:
#
#   reseat plan -f deploy/examples/dump/cluster.yaml
#   reseat explain pod shop/search-0 -f deploy/examples/dump/cluster.yaml
#
# worker-2 has been tainted for maintenance, and worker-4 has just joined zone b.
# Edit the policy or the objects, and run it again.
apiVersion: v1
kind: ConfigMap
metadata: {name: reseat-policy, namespace: reseat}
data:
  policy.yaml: |
    apiVersion: descheduler/v1alpha2
    kind: DeschedulerPolicy
    profiles:
      - name: default
        pluginConfig:
          - name: RemoveFailedPods
          - name: RemovePodsViolatingNodeTaints
          - name: RemovePodsViolatingTopologySpreadConstraint
        plugins:
          deschedule:
            enabled: [RemoveFailedPods, RemovePodsViolatingNodeTaints]
          balance:
            enabled: [RemovePodsViolatingTopologySpreadConstraint]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, topology.kubernetes.io/zone: a}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, topology.kubernetes.io/zone: a}
spec:
  taints: [{key: maintenance, effect: NoSchedule}]
status:
  allocatable: {cpu: "4", memory: 32Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-3
  labels: {kubernetes.io/hostname: worker-3, topology.kubernetes.io/zone: a}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-4
  labels: {kubernetes.io/hostname: worker-4, topology.kubernetes.io/zone: b}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
# web asks to be spread over the zones, and all four replicas are in zone a.
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-2hq7n
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, uid: web-7d4b9, controller: true}]
spec:
  nodeName: worker-1
  containers: [{name: web, image: example.com/web, resources: {requests: {cpu: 800m, memory: 2Gi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-8zc4t
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, uid: web-7d4b9, controller: true}]
spec:
  nodeName: worker-1
  containers: [{name: web, image: example.com/web, resources: {requests: {cpu: 800m, memory: 2Gi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-m5w9r
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, uid: web-7d4b9, controller: true}]
spec:
  nodeName: worker-1
  containers: [{name: web, image: example.com/web, resources: {requests: {cpu: 800m, memory: 2Gi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7d4b9-x2k8p
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: web, pod-template-hash: 7d4b9}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, uid: web-7d4b9, controller: true}]
spec:
  nodeName: worker-3
  containers: [{name: web, image: example.com/web, resources: {requests: {cpu: 800m, memory: 2Gi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# mailer has one replica, so moving it means downtime.
apiVersion: v1
kind: Pod
metadata:
  name: mailer-5c8f6-t7v2d
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: mailer, pod-template-hash: 5c8f6}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: mailer-5c8f6, uid: mailer-5c8f6, controller: true}]
spec:
  nodeName: worker-2
  containers: [{name: mailer, image: example.com/mailer, resources: {requests: {cpu: 400m, memory: 1Gi}}}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# cache keeps data in an emptyDir.
apiVersion: v1
kind: Pod
metadata:
  name: cache-6b9d7-q4j6s
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: cache, pod-template-hash: 6b9d7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache-6b9d7, uid: cache-6b9d7, controller: true}]
spec:
  nodeName: worker-2
  containers: [{name: cache, image: example.com/cache, resources: {requests: {cpu: 500m, memory: 4Gi}}}]
  volumes: [{name: scratch, emptyDir: {}}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# search needs more memory than any other node has.
apiVersion: v1
kind: Pod
metadata:
  name: search-0
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: search}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: search, uid: search, controller: true}]
spec:
  nodeName: worker-2
  containers: [{name: search, image: example.com/search, resources: {requests: {cpu: 1500m, memory: 20Gi}}}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# payments has a PodDisruptionBudget that allows no disruption.
apiVersion: v1
kind: Pod
metadata:
  name: payments-84c5b-d9f3k
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: payments, pod-template-hash: 84c5b}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: payments-84c5b, uid: payments-84c5b, controller: true}]
spec:
  nodeName: worker-2
  containers: [{name: payments, image: example.com/payments, resources: {requests: {cpu: 600m, memory: 2Gi}}}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: payments-84c5b-w6n8g
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: payments, pod-template-hash: 84c5b}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: payments-84c5b, uid: payments-84c5b, controller: true}]
spec:
  nodeName: worker-3
  containers: [{name: payments, image: example.com/payments, resources: {requests: {cpu: 600m, memory: 2Gi}}}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: payments, namespace: shop}
spec: {replicas: 2}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: payments, namespace: shop}
spec: {minAvailable: 2, selector: {matchLabels: {app: payments}}}
status: {currentHealthy: 2, desiredHealthy: 2, disruptionsAllowed: 0, expectedPods: 2}
---
# A Job has left a failed pod behind.
apiVersion: v1
kind: Pod
metadata:
  name: invoices-b4x7z
  namespace: shop
  creationTimestamp: "2025-01-06T09:00:00Z"
  labels: {app: invoices}
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: invoices, uid: invoices, controller: true}]
spec:
  nodeName: worker-3
  containers: [{name: invoices, image: example.com/invoices, resources: {requests: {cpu: 200m, memory: 1Gi}}}]
status: {phase: Failed, reason: DeadlineExceeded}
