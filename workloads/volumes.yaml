# Most pods mount shared volumes that only some zones can reach.
- name: Volumes
  defaultPodTemplatePath: templates/pod-claims.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-labelled.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createAny
    count: 12
    templatePath: templates/volume-zonal.yaml
    templateParams:
      initNodes: $initNodes
      namespace: warmup
  - opcode: createAny
    count: 12
    namespace: warmup
    templatePath: templates/claim-bound.yaml
    templateParams:
      namespace: warmup
  - opcode: createAny
    count: 12
    templatePath: templates/volume-zonal.yaml
    templateParams:
      initNodes: $initNodes
      namespace: measured
  - opcode: createAny
    count: 12
    namespace: measured
    templatePath: templates/claim-bound.yaml
    templateParams:
      namespace: measured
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
