formatVersion: 2
description: Three plugins at 500 nodes in Go and Rust, on one core and on all, with NodeNumber also beside a control and as an extender.
timeLimit: {cycle: 20s, scheduler: 3m30s, cluster: 40s}
defaults:
  tier: scheduler
  arms: [native, wasm, rust]
  nodes: 500
  precision: {cycle: 10%, scheduler: 1%, cluster: 15%}
  warmupPods: {cycle: 200, scheduler: 50, cluster: 100}
  pods: {cycle: 1000, scheduler: 500, cluster: 200}
  sampleTime: {cycle: 100ms, scheduler: 500ms}
comparisons:
- {plugin: NodeNumber, workload: basic, tier: cycle, arms: [native, wasm, plain, rust, control, extender]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, arms: [native, wasm, plain, rust]}
- {plugin: ImageLocality, workload: images, tier: cycle, arms: [native, wasm, plain, rust]}

- {plugin: NodeNumber, workload: basic, cores: 1, arms: [native, wasm, rust, control]}
- {plugin: NodeUnschedulable, workload: cordoned, cores: 1}
- {plugin: ImageLocality, workload: images, cores: 1}

- {plugin: NodeNumber, workload: basic, cores: all, precision: 3%}
- {plugin: NodeUnschedulable, workload: cordoned, cores: all, precision: 3%}
- {plugin: ImageLocality, workload: images, cores: all, precision: 3%}

# The cluster tier cannot tell one guest from another, nor from native.
- {plugin: NodeNumber, workload: basic, tier: cluster, arms: [native, wasm, extender]}
