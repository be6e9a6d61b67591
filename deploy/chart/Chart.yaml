apiVersion: v2
name: reseat
description: An event-driven Kubernetes descheduler that evicts only when that helps
type: application
version: 0.1.0
appVersion: dev
keywords: [descheduler, eviction, scheduling]
annotations:
  licenses: Apache-2.0
