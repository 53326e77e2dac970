formatVersion: 2
description: Three plugins at 500 nodes in Go and Rust, on one core and on all, with NodeNumber also beside a control and as an extender.
timeLimit: {cycle: 20s, scheduler: 3m40s, cluster: 40s}
defaults:
  tier: scheduler
  arms: [native, wasm, rust]
  nodes: 500
  precision: {cycle: 10%, scheduler: 1%, cluster: 10%}
  warmupPods: {cycle: 200, scheduler: 50, cluster: 50}
  pods: {cycle: 1000, scheduler: 500, cluster: 200}
  sampleTime: {cycle: 100ms, scheduler: 300ms}
comparisons:
- {plugin: NodeNumber, workload: basic, tier: cycle}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle}
- {plugin: ImageLocality, workload: images, tier: cycle}

- {plugin: NodeNumber, workload: basic, cores: 1, arms: [native, wasm, rust, control]}
- {plugin: NodeUnschedulable, workload: cordoned, cores: 1}
- {plugin: ImageLocality, workload: images, cores: 1}

- {plugin: NodeNumber, workload: basic, cores: all, precision: 3%}
- {plugin: NodeUnschedulable, workload: cordoned, cores: all, precision: 3%}
- {plugin: ImageLocality, workload: images, cores: all, precision: 3%}

# The cluster tier can tell an extender from native, but not a guest.
- {plugin: NodeNumber, workload: basic, tier: cluster, arms: [native, wasm, extender]}
