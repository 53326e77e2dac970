# Two nodes in five are dedicated to a team and a third discouraged; pods tolerate some of that.
- name: Tainted
  defaultPodTemplatePath: templates/pod-tainted.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-tainted.yaml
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
