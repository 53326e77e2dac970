formatVersion: 2
description: Three plugins at 500 nodes in Go, in Rust and as an extender, on one core and on all.
timeLimit: {cycle: 20s, scheduler: 3m40s, cluster: 40s}
defaults:
  tier: scheduler
  arms: [native, wasm, rust, extender]
  nodes: 500
  precision: {cycle: 10%, scheduler: 1%, cluster: 10%}
  warmupPods: {cycle: 200, scheduler: 50, cluster: 50}
  pods: {cycle: 1000, scheduler: 500, cluster: 200}
  sampleTime: {cycle: 100ms, scheduler: 300ms}
comparisons:
- {plugin: NodeNumber, workload: basic, tier: cycle, arms: [native, wasm, rust]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, arms: [native, wasm, rust]}
- {plugin: ImageLocality, workload: images, tier: cycle, arms: [native, wasm, rust]}

- {plugin: NodeNumber, workload: basic, cores: 1, arms: [native, wasm, rust, extender, control]}
- {plugin: NodeUnschedulable, workload: cordoned, cores: 1}
- {plugin: ImageLocality, workload: images, cores: 1}

- {plugin: NodeNumber, workload: basic, cores: all, precision: 3%}
- {plugin: NodeUnschedulable, workload: cordoned, cores: all, precision: 3%}
- {plugin: ImageLocality, workload: images, cores: all, precision: 3%}

# The cluster tier can tell an extender from native, but not a guest.
- {plugin: NodeNumber, workload: basic, tier: cluster, arms: [native, wasm, extender]}
