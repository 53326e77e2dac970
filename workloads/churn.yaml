# Nodes are added, updated and deleted while pods are scheduled.
- name: Churn
  defaultPodTemplatePath: templates/pod.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-roomy.yaml
  - opcode: createPods
    countParam: $initPods
    namespace: warmup
  - opcode: churn
    mode: recreate
    number: 1
    intervalMilliseconds: 20
    templatePaths:
    - templates/churn-node.yaml
    - templates/churn-node-cordoned.yaml
  - opcode: startCollectingMetrics
    name: measured
    namespaces: [measured]
  - opcode: createPods
    countParam: $measurePods
    namespace: measured
    skipWaitToCompletion: true
  - opcode: updateAny
    countParam: $initNodes
    templatePath: templates/node-roomy-updated.yaml
    updatePerSecond: 250
  - opcode: barrier
    namespaces: [measured]
  - opcode: stopCollectingMetrics
  workloads:
  - name: Default
    labels: [performance]
    params:
      initNodes: 500
      initPods: 200
      measurePods: 1000
