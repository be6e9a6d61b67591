# The chart and the kustomize base have the same file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podmoves.reseat.github.io
spec:
  group: reseat.github.io
  names: {kind: PodMove, listKind: PodMoveList, plural: podmoves, singular: podmove}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Pod, type: string, jsonPath: .spec.pod}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: From, type: string, jsonPath: .status.from}
        - {name: To, type: string, jsonPath: .status.to}
        - {name: Strategy, type: string, jsonPath: .status.strategy}
        - {name: Downtime, type: string, jsonPath: .status.downtime}
        - {name: Helped, type: boolean, jsonPath: .status.helped}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Approved, type: boolean, jsonPath: .spec.approved, priority: 1}
        - {name: Plan, type: string, jsonPath: .status.plan, priority: 1}
        - {name: Replacement, type: string, jsonPath: .status.replacement, priority: 1}
        - {name: Reason, type: string, jsonPath: .status.reason, priority: 1}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: A request to move a pod, or the record of a move by Reseat.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [pod]
              x-kubernetes-validations:
                - message: only spec.approved can change
                  rule: >-
                    self.pod == oldSelf.pod && self.origin == oldSelf.origin &&
                    (has(self.uid) ? self.uid : '') == (has(oldSelf.uid) ? oldSelf.uid : '') &&
                    (has(self.to) ? self.to : '') == (has(oldSelf.to) ? oldSelf.to : '') &&
                    (has(self.deleteEmptyDirData) && self.deleteEmptyDirData) == (has(oldSelf.deleteEmptyDirData) && oldSelf.deleteEmptyDirData)
              properties:
                pod:
                  description: The name of a pod in this namespace.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                uid:
                  description: The pod's UID. Without it, the pod must be older than the request.
                  type: string
                  maxLength: 128
                to:
                  description: The node for the replacement. Without it, any other node will do.
                  type: string
                  maxLength: 253
                  pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                approved:
                  description: Lets the move run in Approve mode. Setting it needs the verb approve.
                  type: boolean
                deleteEmptyDirData:
                  description: Gives up the protection of pods with local storage.
                  type: boolean
                origin:
                  description: Only a Request is carried out. Controller marks Reseat's proposals and records. A running controller deletes a Probe.
                  type: string
                  enum: [Request, Controller, Probe]
                  default: Request
            status:
              type: object
              properties:
                phase: {type: string, description: "Pending, Held or AwaitingApproval; then the phases of a move; then Succeeded, Failed or Withdrawn."}
                message: {type: string, description: "Why it waits, failed or was withdrawn."}
                check: {type: string, description: The check that holds or refused it.}
                setting: {type: string, description: What would change the check's answer.}
                blocked: {type: boolean, description: No waiting will lift the hold.}
                plan: {type: string, description: PodMoves with the same plan run only once all of them are approved.}
                workload: {type: string, description: "The pod's workload, as Kind/name."}
                from: {type: string, description: The pod's node.}
                to: {type: string, description: "The replacement's node or, until it has one, the node that is expected."}
                replacement: {type: string, description: The name of the new pod.}
                surge: {type: boolean, description: The new pod starts first.}
                steered: {type: boolean, description: Reseat chooses its node.}
                profile: {type: string}
                strategy: {type: string, description: "A strategy of the policy, RequestedMove or RequestedDrain."}
                trigger: {type: string, description: The event that led to the move.}
                reason: {type: string, description: Why the pod is moved.}
                startedAt: {type: string, format: date-time}
                finishedAt: {type: string, format: date-time}
                downtime: {type: string, description: How long the workload had no available replica. It is absent where that is not known.}
                helped: {type: boolean, description: Whether the move did what it was for.}
