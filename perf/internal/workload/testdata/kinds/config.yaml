# Small cases with objects of every kind. The scheduler tier's tests run them too.
- name: Static
  workloadTemplate:
  - {opcode: createNodes, count: 3, nodeAllocatableStrategy: {csiNodeAllocatable: {disks.example.com: {count: 4}}}}
  - {opcode: createAny, templatePath: service.yaml, namespace: shop}
  - {opcode: createAny, templatePath: definition.yaml}
  - {opcode: createAny, templatePath: team.yaml, namespace: shop, count: 2, templateParams: {size: 3}}
  - {opcode: createPods, count: 1, namespace: old, persistentVolumeTemplatePath: volume.yaml, persistentVolumeClaimTemplatePath: volume-claim.yaml}
  - {opcode: createPods, count: 10, namespace: shop, persistentVolumeTemplatePath: volume.yaml, persistentVolumeClaimTemplatePath: volume-claim.yaml, collectMetrics: true}
  workloads: [{name: Small}]

# Of eight devices, two are taken from the start, and each measured pod needs another.
- name: Devices
  featureGates: {DynamicResourceAllocation: true}
  workloadTemplate:
  - {opcode: createNodes, count: 2, nodeTemplatePath: node.yaml, templateParams: {prefix: node, pods: 100}}
  - {opcode: createAny, templatePath: device-class.yaml}
  - {opcode: createAny, templatePath: slice.yaml, count: 2}
  - {opcode: createResourceClaims, templatePath: device-claim.yaml, namespace: old, count: 2}
  - {opcode: allocResourceClaims, namespace: old}
  - {opcode: createAny, templatePath: claim-template.yaml, namespace: shop}
  - {opcode: createPods, count: 6, namespace: shop, podTemplatePath: device-pod.yaml, collectMetrics: true}
  workloads: [{name: Small}]

- name: Groups
  featureGates: {GenericWorkload: true}
  workloadTemplate:
  - {opcode: createNodes, count: 3}
  - {opcode: createPodGroups, count: 1, namespace: old, templatePath: group.yaml}
  - {opcode: createPods, count: 5, namespace: old, podTemplatePath: group-pod.yaml, templateParams: {groups: 1}}
  - {opcode: createPodGroups, count: 3, namespace: shop, templatePath: group.yaml}
  - {opcode: createPods, count: 15, namespace: shop, podTemplatePath: group-pod.yaml, templateParams: {groups: 3}, collectMetrics: true}
  workloads: [{name: Small}]

# The first node is full. Half of the measured pods get the room of deleted ones, and the others a late node.
- name: Late
  workloadTemplate:
  - {opcode: createNodes, count: 1, nodeTemplatePath: node.yaml, templateParams: {prefix: early, pods: 3}}
  - {opcode: createPods, count: 3, namespace: old, podTemplatePath: pod.yaml, templateParams: {grace: $grace}}
  - {opcode: startCollectingMetrics, namespaces: [shop]}
  - {opcode: createPods, count: 6, namespace: shop, podTemplatePath: pod.yaml, templateParams: {grace: 0}, skipWaitToCompletion: true}
  - {opcode: barrier, stageRequirement: Attempted}
  - {opcode: deletePods, namespace: old, deletePodsPerSecond: 10, skipWaitToCompletion: true}
  - {opcode: createNodes, count: 1, nodeTemplatePath: node.yaml, templateParams: {prefix: late, pods: 3}}
  - {opcode: barrier}
  - {opcode: stopCollectingMetrics}
  workloads:
  - {name: Small, params: {grace: 0}}
  - {name: Terminating, params: {grace: 30}}

- name: Crowded
  workloadTemplate:
  - {opcode: createNodes, count: 2}
  - {opcode: churn, mode: create, templatePaths: [large-pod.yaml]}
  - {opcode: createPods, count: 1, collectMetrics: true}
  workloads: [{name: Small}]

- name: Undefined
  workloadTemplate:
  - {opcode: createNodes, count: 1}
  - {opcode: createAny, templatePath: team.yaml, namespace: shop, templateParams: {size: 3}}
  - {opcode: createPods, count: 1, collectMetrics: true}
  workloads: [{name: Small}]

# Teams are gangs that only a plugin knows of. Each has $size pods, which come in runs of $run.
- name: Teams
  workloadTemplate:
  - {opcode: createNodes, count: 4}
  - {opcode: createAny, templatePath: definition.yaml}
  - {opcode: createAny, templatePath: team.yaml, namespace: old, templateParams: {size: 3}}
  - {opcode: createAny, templatePath: team.yaml, namespace: shop, countParam: $teams, templateParams: {size: $least}}
  - {opcode: createPods, countParam: $warmup, namespace: old, podTemplatePath: team-pod.yaml, templateParams: {teams: 1, run: 1}}
  - {opcode: createPods, countParam: $teams, countMultiplierParam: $size, namespace: shop, podTemplatePath: team-pod.yaml, templateParams: {teams: $teams, run: $run}, collectMetrics: true}
  workloads:
  - {name: Consecutive, params: {warmup: 3, teams: 6, size: 5, least: 5, run: 5}}
  - {name: Interleaved, params: {warmup: 0, teams: 5, size: 8, least: 8, run: 1}}
  - {name: Spares, params: {warmup: 0, teams: 4, size: 5, least: 3, run: 1}}
  - {name: Incomplete, params: {warmup: 0, teams: 2, size: 3, least: 4, run: 3}}
