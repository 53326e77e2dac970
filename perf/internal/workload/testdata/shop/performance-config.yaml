# A user's configuration, with two cases.
- name: Shop
  featureGates:
    SchedulerAsyncAPICalls: true
  schedulerConfigPath: scheduler.yaml
  defaultPodTemplatePath: templates/pod.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node.yaml
    labelNodePrepareStrategy:
      labelKey: topology.kubernetes.io/zone
      labelValues: [east, west]
  - opcode: createNamespaces
    prefix: team
    count: 2
    namespaceTemplatePath: templates/namespace.yaml
  - opcode: createPodSets
    count: 2
    namespacePrefix: team
    createPodsOp:
      opcode: createPods
      count: 3
      templateParams: {tier: batch, cpu: 50}
  - opcode: startCollectingProfile
    type: CPU
    filePath: cpu.prof
  - opcode: createPods
    countParam: $measurePods
    collectMetrics: true
    signatureBatchSize: 4
    templateParams:
      tier: $tier
      cpu: $cpu|250
  - opcode: stopCollectingProfile
    type: CPU
  workloads:
  - name: Small
    labels: [short]
    threshold: 1000000
    featureGates:
      SchedulerAsyncAPICalls: false
    params: &small
      initNodes: 12
      measurePods: 10
      tier: web
  - name: Large pods
    params:
      <<: *small
      cpu: 500

- name: Plain
  workloadTemplate:
  - opcode: createNodes
    count: 3
  - opcode: createPods
    count: 5
    collectMetrics: true
  workloads:
  - name: Only
