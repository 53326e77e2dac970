# Pods come in gangs of five, each with a custom object that gives its size.
- name: Gangs
  schedulerConfigPath: templates/scheduler-gangs.yaml
  defaultPodTemplatePath: templates/pod-gang.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createAny
    templatePath: templates/gang-definition.yaml
  # A count cannot be computed, so there are as many Gangs as pods. Four in five stay empty.
  - opcode: createAny
    countParam: $initPods
    namespace: warmup
    templatePath: templates/gang.yaml
  - opcode: createAny
    countParam: $measurePods
    namespace: measured
    templatePath: templates/gang.yaml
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
