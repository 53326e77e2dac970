- name: Any
  defaultPodTemplatePath: pod.yaml
  workloadTemplate:
  - {opcode: createAny, count: 5, templatePath: node.yaml}
  - {opcode: createAny, templatePath: namespace.yaml}
  - {opcode: createAny, count: 2, templatePath: pod.yaml, namespace: team}
  - {opcode: createPods, count: 20, collectMetrics: true}
  workloads:
  - name: Small
