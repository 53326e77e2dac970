formatVersion: 2
description: Every workload, 100 to 5,000 nodes, parallel workers and partial scans.
defaults:
  arms: [native, wasm]
  nodes: 500
  rounds: 6
  warmupPods: 100
  pods: 500
comparisons:
# Each plugin on its own workload, by size.
- {plugin: NodeNumber, workload: basic, nodes: [100, 500, 5000]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: [cycle, scheduler], nodes: [100, 500, 5000]}
- {plugin: ImageLocality, workload: images, tier: [cycle, scheduler], nodes: [100, 500, 5000]}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cluster}
- {plugin: ImageLocality, workload: images, tier: cluster}

# The other workloads.
- {plugin: NodeNumber+NodeUnschedulable+ImageLocality, workload: realistic}
- {plugin: NodeNumber, workload: churn}
- {plugin: NodeNumber, workload: spread}
- {plugin: NodeNumber, workload: batching}
- {plugin: NodeUnschedulable, workload: unschedulable}
- {plugin: NodeUnschedulable, workload: preemption, nodes: 100, pods: 200}

# Through the scheduler's parallelizer.
- {plugin: NodeNumber, workload: basic, tier: cycle, nodes: [500, 5000], workers: 16}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, nodes: [500, 5000], workers: 16}
- {plugin: ImageLocality, workload: images, tier: cycle, nodes: [500, 5000], workers: 16}

# A large cluster, of which the scheduler looks at a tenth.
- {plugin: NodeNumber, workload: basic, tier: cycle, nodes: 5000, scan: 500}
- {plugin: NodeUnschedulable, workload: cordoned, tier: cycle, nodes: 5000, scan: 500}
- {plugin: ImageLocality, workload: images, tier: cycle, nodes: 5000, scan: 500}
