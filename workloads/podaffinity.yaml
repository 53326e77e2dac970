# Apps keep to one zone each and away from databases, by terms that select pods in other namespaces.
- name: PodAffinity
  defaultPodTemplatePath: templates/pod-neighbours.yaml
  workloadTemplate:
  - opcode: createNamespaces
    prefix: warmup
    count: 1
    namespaceTemplatePath: templates/namespace-team.yaml
  - opcode: createNamespaces
    prefix: measured
    count: 1
    namespaceTemplatePath: templates/namespace-team.yaml
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-spacious.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createPods
    countParam: $initPods
    namespace: warmup-0
    templateParams:
      initNodes: $initNodes
      measured: false
  - opcode: createPods
    countParam: $measurePods
    namespace: measured-0
    templateParams:
      initNodes: $initNodes
      measured: true
    collectMetrics: true
  workloads:
  - name: Default
    labels: [performance]
    params:
      initNodes: 500
      initPods: 200
      measurePods: 1000
