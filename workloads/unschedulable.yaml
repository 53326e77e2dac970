# As cordoned, with pods that fit nowhere and nodes whose coming wakes them.
- name: Unschedulable
  defaultPodTemplatePath: templates/pod-tolerating.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-cordoned.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createPods
    countParam: $initPods
    namespace: warmup
  - opcode: churn
    mode: recreate
    number: 5
    intervalMilliseconds: 100
    namespace: pending
    templatePaths:
    - templates/churn-pod-oversized.yaml
  - opcode: churn
    mode: recreate
    number: 1
    intervalMilliseconds: 100
    templatePaths:
    - templates/churn-node-cordoned.yaml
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
