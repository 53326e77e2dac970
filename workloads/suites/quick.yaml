formatVersion: 1
description: The three plugins at 100 nodes, to see that everything works.
defaults:
  arms: [native, wasm]
  nodes: 100
  rounds: {cycle: 6, cluster: 1}
  warmupPods: 50
  pods: 300
  sampleTime: 100ms
comparisons:
- {plugin: NodeNumber, workload: basic}
- {plugin: NodeUnschedulable, workload: cordoned}
- {plugin: ImageLocality, workload: images}
