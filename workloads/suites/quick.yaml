formatVersion: 2
description: The three plugins at 100 nodes, to see that everything works.
defaults:
  arms: [native, wasm]
  nodes: 100
  rounds: {cycle: 6, scheduler: 2, cluster: 1}
  warmupPods: 50
  pods: 300
  sampleTime: {cycle: 50ms, scheduler: 200ms}
comparisons:
- {plugin: NodeNumber, workload: basic}
- {plugin: NodeUnschedulable, workload: cordoned, tier: [cycle, scheduler]}
- {plugin: ImageLocality, workload: images, tier: [cycle, scheduler]}
