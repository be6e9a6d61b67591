apiVersion: v2
name: reseat
description: An event-driven Kubernetes descheduler that evicts only when that helps
type: application
version: 0.1.0
appVersion: dev
# Reseat evicts through policy/v1, which the API has from 1.22. The -0 admits suffixes such as 1.31.2-eks-abc.
kubeVersion: ">=1.22.0-0"
keywords: [descheduler, eviction, scheduling]
annotations:
  licenses: Apache-2.0
