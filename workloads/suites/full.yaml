formatVersion: 2
description: Every built-in plugin alone, and seven at once, on one core and on all; every workload; 100 to 5,000 nodes.
defaults:
  tier: [cycle, scheduler]
  arms: [native, wasm]
  nodes: 500
  cores: [1, all]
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
- {plugin: NodeNumber, workload: basic, tier: scheduler, arms: [native, wasm, plain, rust]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: scheduler, arms: [native, wasm, plain, rust]}
- {plugin: ImageLocality, workload: images, tier: scheduler, arms: [native, wasm, plain, rust]}
- {plugin: NodeNumber, workload: basic, tier: scheduler, nodes: 5000, cores: 1, arms: [native, wasm, rust]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: scheduler, nodes: 5000, cores: 1, arms: [native, wasm, rust]}
- {plugin: ImageLocality, workload: images, tier: scheduler, nodes: 5000, cores: 1, arms: [native, wasm, rust]}

# The guests without batch forms. NodeResourcesFit's plain is a line-by-line port.
- {plugin: NodeResourcesFit, workload: tight, arms: [native, wasm, plain, rust]}
- {plugin: NodeResourcesFit, workload: tight, tier: scheduler, nodes: 5000, cores: 1, arms: [native, wasm, plain]}
- {plugin: NodeAffinity, workload: affinity}
- {plugin: TaintToleration, workload: tainted}
- {plugin: PodTopologySpread, workload: topology}

# The guests that watch other resources, and the queue sort.
- {plugin: InterPodAffinity, workload: podaffinity}
- {plugin: VolumeZone, workload: volumes}
- {plugin: PrioritySort, workload: priorities, tier: scheduler}

# The examples: a gang scheduler on a custom resource, and a preemptor that scores its candidates.
- {plugin: ExampleGang, workload: gangs, tier: scheduler}
- {plugin: ExamplePreemption, workload: preemption, tier: scheduler}

# The first seven as wasm, against the stock scheduler with NodeNumber.
- plugin: NodeNumber+NodeUnschedulable+ImageLocality+NodeResourcesFit+NodeAffinity+TaintToleration+PodTopologySpread
  workload: mixed
  tier: [scheduler, cluster]
  pods: {scheduler: 500, cluster: 200}
- plugin: NodeNumber+NodeUnschedulable+ImageLocality+NodeResourcesFit+NodeAffinity+TaintToleration+PodTopologySpread
  workload: mixed
  tier: scheduler
  nodes: 5000
  cores: 1

# The other workloads, each in the tier where it tells most.
- {plugin: NodeUnschedulable, workload: [churn, unschedulable, preemption], tier: scheduler, cores: 1}
- {plugin: NodeResourcesFit, workload: preemption, tier: scheduler, arms: [native, wasm, rust]}
- {plugin: NodeResourcesFit, workload: preemption, tier: scheduler, nodes: 5000, cores: 1}
- {plugin: PodTopologySpread, workload: preemption, tier: scheduler, cores: 1}
- {plugin: NodeNumber, workload: batching, tier: scheduler, cores: 1}
- {plugin: NodeNumber+NodeUnschedulable+ImageLocality, workload: realistic, tier: cycle}
- {plugin: PodTopologySpread, workload: spread, tier: cycle}

# Through the scheduler's parallelizer, and on a tenth of a large cluster.
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, nodes: 5000, workers: 16, scan: 500}
