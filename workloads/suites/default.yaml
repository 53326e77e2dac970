formatVersion: 1
description: The three plugins at 500 nodes, with NodeNumber also as an extender and left out.
defaults:
  arms: [native, wasm]
  nodes: 500
  rounds: {cycle: 10, cluster: 6}
  warmupPods: {cycle: 200, cluster: 100}
  pods: {cycle: 1000, cluster: 500}
comparisons:
- {plugin: NodeNumber, workload: basic, arms: [native, wasm, none, extender]}
- {plugin: NodeUnschedulable, workload: cordoned}
- {plugin: ImageLocality, workload: images}
