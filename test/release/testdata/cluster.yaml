# Node a is tainted, d is nearly empty, and the time is 2026-03-02T12:00:00Z.
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "labels": {"kubernetes.io/hostname": "a"}}, "spec": {"taints": [{"key": "maintenance", "effect": "NoSchedule"}]}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "b", "labels": {"kubernetes.io/hostname": "b"}}, "spec": {}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "c", "labels": {"kubernetes.io/hostname": "c"}}, "spec": {}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "d", "labels": {"kubernetes.io/hostname": "d"}}, "spec": {}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "e", "labels": {"kubernetes.io/hostname": "e"}}, "spec": {}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "mailer"}, "spec": {"replicas": 1}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "mailer-0", "uid": "mailer-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "mailer", "pod-template-hash": "mailerv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "mailer-mailerv1", "controller": true}]}, "spec": {"nodeName": "a", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}], "schedulerName": "other"}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "cache"}, "spec": {"replicas": 1}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "cache-0", "uid": "cache-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "cache", "pod-template-hash": "cachev1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "cache-cachev1", "controller": true}]}, "spec": {"nodeName": "a", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}], "volumes": [{"name": "scratch", "emptyDir": {}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "huge"}, "spec": {"replicas": 1}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "huge-0", "uid": "huge-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "huge", "pod-template-hash": "hugev1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "huge-hugev1", "controller": true}]}, "spec": {"nodeName": "a", "containers": [{"name": "main", "resources": {"requests": {"cpu": "3950m"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "web"}, "spec": {"replicas": 3}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "web-0", "uid": "web-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "web", "pod-template-hash": "webv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "web-webv1", "controller": true}]}, "spec": {"nodeName": "a", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}], "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["c"]}]}}]}}}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "web-1", "uid": "web-1", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "web", "pod-template-hash": "webv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "web-webv1", "controller": true}]}, "spec": {"nodeName": "a", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}], "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["c"]}]}}]}}}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "web-2", "uid": "web-2", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "web", "pod-template-hash": "webv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "web-webv1", "controller": true}]}, "spec": {"nodeName": "a", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}], "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["c"]}]}}]}}}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "api"}, "spec": {"replicas": 2}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "api-0", "uid": "api-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "api", "pod-template-hash": "apiv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "api-apiv1", "controller": true}]}, "spec": {"nodeName": "b", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "api-1", "uid": "api-1", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "api", "pod-template-hash": "apiv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "api-apiv1", "controller": true}]}, "spec": {"nodeName": "b", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "moving"}, "spec": {"replicas": 2}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "moving-0", "uid": "moving-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "moving", "pod-template-hash": "movingv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "moving-movingv1", "controller": true}]}, "spec": {"nodeName": "c", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "default", "name": "small"}, "spec": {"replicas": 1}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "small-0", "uid": "small-0", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "small", "pod-template-hash": "smallv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "small-smallv1", "controller": true}]}, "spec": {"nodeName": "d", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "ballast-b", "uid": "ballast-b", "creationTimestamp": "2026-03-01T12:00:00Z"}, "spec": {"nodeName": "b", "containers": [{"name": "main", "resources": {"requests": {"cpu": "2"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "ballast-c", "uid": "ballast-c", "creationTimestamp": "2026-03-01T12:00:00Z"}, "spec": {"nodeName": "c", "containers": [{"name": "main", "resources": {"requests": {"cpu": "2"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "ballast-e", "uid": "ballast-e", "creationTimestamp": "2026-03-01T12:00:00Z"}, "spec": {"nodeName": "e", "containers": [{"name": "main", "resources": {"requests": {"cpu": "2"}}}]}, "status": {"phase": "Running", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": "failed", "uid": "failed", "creationTimestamp": "2026-03-01T12:00:00Z", "labels": {"app": "batch", "pod-template-hash": "batchv1"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "batch-batchv1", "controller": true}]}, "spec": {"nodeName": "b", "containers": [{"name": "main", "resources": {"requests": {"cpu": "100m"}}}]}, "status": {"phase": "Failed", "startTime": "2026-03-01T12:00:00Z", "conditions": [{"type": "Ready", "status": "False"}]}}
