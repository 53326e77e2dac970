# Cordons, taints, images, small nodes, affinity and spreading, so that seven plugins have work.
- name: Mixed
  defaultPodTemplatePath: templates/pod-mixed.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-mixed.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createPods
    countParam: $initPods
    namespace: warmup
  - opcode: createPods
    countParam: $measurePods
    namespace: measured
    collectMetrics: true
  workloads:
  - name: Default
    labels: [performance]
    params:
      initNodes: 500
      initPods: 200
      measurePods: 1000
