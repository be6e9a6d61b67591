# Two nodes that score alike, and a cordoned one.
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "f"}, "spec": {}, "status": {"allocatable": {"cpu": "3", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "g"}, "spec": {}, "status": {"allocatable": {"cpu": "3", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
---
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "h"}, "spec": {"unschedulable": true}, "status": {"allocatable": {"cpu": "3", "memory": "16Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
