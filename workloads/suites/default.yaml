formatVersion: 2
description: The three plugins at 500 nodes beside a control, with NodeNumber also as an extender and left out.
timeLimit: {cycle: 40s, scheduler: 3m, cluster: 3m}
defaults:
  arms: [native, wasm, control]
  nodes: 500
  precision: {cluster: 5%}
  warmupPods: {cycle: 200, scheduler: 200, cluster: 100}
  pods: {cycle: 1000, scheduler: 1000, cluster: 200}
comparisons:
- {plugin: NodeNumber, workload: basic, tier: cycle, arms: [native, wasm, control, extender]}
- {plugin: NodeNumber, workload: basic, tier: scheduler}
- {plugin: NodeNumber, workload: basic, tier: cluster, arms: [native, wasm, control, none, extender]}
- {plugin: NodeUnschedulable, workload: cordoned}
- {plugin: ImageLocality, workload: images}
