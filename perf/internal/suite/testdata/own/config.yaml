- name: Own
  workloadTemplate:
  - {opcode: createNodes, count: 2}
  - {opcode: createNodes, count: 3}
  - {opcode: createPods, count: 5, collectMetrics: true}
  workloads:
  - name: Small
