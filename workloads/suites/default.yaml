formatVersion: 2
description: Three plugins at 500 nodes, in tuned Go, plain Go and Rust, with NodeNumber also beside a control, as an extender and left out.
timeLimit: {cycle: 40s, scheduler: 3m, cluster: 2m}
defaults:
  tier: [cycle, scheduler]
  arms: [native, wasm, plain, rust]
  nodes: 500
  precision: {cluster: 5%}
  warmupPods: {cycle: 200, scheduler: 200, cluster: 100}
  pods: {cycle: 1000, scheduler: 1000, cluster: 200}
comparisons:
- {plugin: NodeNumber, workload: basic, tier: cycle, arms: [native, wasm, plain, rust, control, extender]}
- {plugin: NodeNumber, workload: basic, tier: scheduler, arms: [native, wasm, plain, rust, control]}
- {plugin: NodeUnschedulable, workload: cordoned}
- {plugin: ImageLocality, workload: images}

# The cluster tier cannot tell one guest from another.
- {plugin: NodeNumber, workload: basic, tier: cluster, arms: [native, wasm, control, none, extender]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cluster, arms: [native, wasm]}
- {plugin: ImageLocality, workload: images, tier: cluster, arms: [native, wasm]}
