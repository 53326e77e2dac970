# Ten apps must spread evenly over three zones, and prefer to over racks and nodes.
- name: Topology
  defaultPodTemplatePath: templates/pod-topology.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-labelled.yaml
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
