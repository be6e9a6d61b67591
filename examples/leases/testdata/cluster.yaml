---
apiVersion: v1
kind: Node
metadata: {name: leased, labels: {kubernetes.io/hostname: leased, example.com/lease-ends: "2026-03-02"}}
spec: {unschedulable: true}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: owned, labels: {kubernetes.io/hostname: owned}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-0
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
spec: {nodeName: leased, containers: [{name: main, resources: {requests: {cpu: 500m}}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
spec: {nodeName: owned, containers: [{name: main, resources: {requests: {cpu: 500m}}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
