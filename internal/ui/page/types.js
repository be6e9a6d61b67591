// The JSON of report.Picture, as far as the page reads it. The scripts of this folder are joined into one, and share a scope.

/**
 * @typedef {{milliCPU: number, memoryBytes: number, pods: number, extended?: Record<string, number>}} Load
 * @typedef {{name: string, allocatable: Load, before: Load, after: Load}} NodeLoad
 * @typedef {{pod?: string, workload?: string, node: string, replacement?: boolean}} Subject
 * @typedef {{strategy: string, reason: string}} Cause
 * @typedef {Subject & Cause & {step: number, destination?: string, kind: string, downtime: boolean, surge: boolean, steered: boolean, notes?: string[]}} Eviction
 * @typedef {Subject & Cause & {objection: {check: string, reason: string, until?: string, untilTime?: string, setting?: string}}} Held
 * @typedef {Subject & Cause & {untilTime?: string, setting?: string, pods?: string[]}} Waiting
 * @typedef {{pod: string, workload?: string, node?: string, reason: string, noRoom?: string}} Pending
 * @typedef {{drain?: string[], fail?: string[], addNodes?: string[]}} Scenario
 * @typedef {{at: string, cluster: {source: string, nodes: number, pods: number}, policy: {source: string}, warnings: string[],
 *   evictions: Eviction[], held: Held[], waiting: Waiting[], pending: Pending[], nodes: NodeLoad[], whatIf?: {recovers: boolean, scenario: Scenario}}} Plan
 * @typedef {{nodes: number, notReady: number, cordoned: number, allocatable: Load, requested: Load, leastCPU: number, mostCPU: number, hourlyCost?: number}} Usage
 * @typedef {Usage & {name: string, zones: (Usage & {name: string})[]}} Pool
 * @typedef {{total: Usage, pools: Pool[], moving: object[], savings: {nodes: number, hourlyCost: number}}} Status
 * @typedef {{title: string, items: {subject: string, text: string}[]}} Finding
 * @typedef {{gain: string, balance: string, savings: string, modes: string[], answer: string, findings: Finding[]}} Sentences
 * @typedef {'' | 'down' | 'closed' | 'new'} NodeState
 * @typedef {{pool: string, zone: string, state?: NodeState, note?: string}} Place
 * @typedef {{namespace: string, workload: string, requests: Load}} Template
 * @typedef {'Moved' | 'Rescheduled' | 'Added' | 'Held' | 'Removed' | 'Pending' | 'Lost'} Fate
 * @typedef {{name: string, template: number, from: number, to: number, fate?: Fate}} Pod
 * @typedef {{time: string, pod: string, workload?: string, phase: string, strategy: string, reason: string, standing: string}} Past
 * @typedef {{plan: Plan, status: Status, sentences: Sentences, places: Place[], templates: Template[], pods: Pod[], resources: string[],
 *   zoneLabel: string, history: Past[], noHistory?: string, expires?: string}} Picture
 * @typedef {{picture: Picture, explanations: Record<string, string>}} Saved
 */
