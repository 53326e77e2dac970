formatVersion: 2
description: All seven plugins, alone and at once; every workload; 100 to 5,000 nodes.
defaults:
  tier: [cycle, scheduler]
  arms: [native, wasm]
  nodes: 500
  rounds: 6
  warmupPods: 100
  pods: 500
comparisons:
# The tuned guests by size, and beside their first ports and Rust.
- {plugin: NodeNumber, workload: basic, tier: cycle, nodes: [100, 500], arms: [native, wasm, plain, rust]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, nodes: [100, 500], arms: [native, wasm, plain, rust]}
- {plugin: ImageLocality, workload: images, tier: cycle, nodes: [100, 500], arms: [native, wasm, plain, rust]}
- {plugin: NodeNumber, workload: basic, tier: cycle, nodes: 5000, arms: [native, wasm, rust]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, nodes: 5000, arms: [native, wasm, rust]}
- {plugin: ImageLocality, workload: images, tier: cycle, nodes: 5000, arms: [native, wasm, rust]}
- {plugin: NodeNumber, workload: basic, tier: scheduler, nodes: [500, 5000], arms: [native, wasm, rust], rounds: 8}
- {plugin: NodeUnschedulable, workload: cordoned, tier: scheduler, nodes: [500, 5000], arms: [native, wasm, rust], rounds: 8}
- {plugin: ImageLocality, workload: images, tier: scheduler, nodes: [500, 5000], arms: [native, wasm, rust], rounds: 8}

# The guests with plain Filter and Score methods.
- {plugin: NodeResourcesFit, workload: tight, arms: [native, wasm, rust]}
- {plugin: NodeAffinity, workload: affinity}
- {plugin: TaintToleration, workload: tainted}
- {plugin: PodTopologySpread, workload: topology}

# All seven as wasm, against the stock scheduler with NodeNumber.
- plugin: NodeNumber+NodeUnschedulable+ImageLocality+NodeResourcesFit+NodeAffinity+TaintToleration+PodTopologySpread
  workload: mixed
  tier: [scheduler, cluster]
  pods: {scheduler: 500, cluster: 200}

# The other workloads, each in the tier where it tells most.
- {plugin: NodeUnschedulable, workload: [churn, unschedulable, preemption], tier: scheduler}
- {plugin: NodeNumber, workload: batching, tier: scheduler}
- {plugin: NodeNumber+NodeUnschedulable+ImageLocality, workload: realistic, tier: cycle}
- {plugin: PodTopologySpread, workload: spread, tier: cycle}

# Through the scheduler's parallelizer, and on a tenth of a large cluster.
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, nodes: 5000, workers: 16, scan: 500}
