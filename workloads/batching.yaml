# Runs of like pods, which the scheduler signs and places in batches.
- name: Batching
  schedulerConfigPath: templates/scheduler-batching.yaml
  defaultPodTemplatePath: templates/pod-replica.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createPods
    countParam: $initPods
    namespace: warmup
  - opcode: createPods
    countParam: $measurePods
    namespace: measured
    signatureBatchSize: 10
    collectMetrics: true
  workloads:
  - name: Default
    labels: [performance]
    params:
      initNodes: 500
      initPods: 200
      measurePods: 1000
