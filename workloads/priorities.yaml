# Pods of five priorities, for a queue sort to put in order. None preempts.
- name: Priorities
  defaultPodTemplatePath: templates/pod-priority.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-roomy.yaml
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
