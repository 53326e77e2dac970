# One measured pod in four has to evict another.
- name: Preemption
  featureGates:
    # With it, a pod whose victims another pod evicts first can miss their
    # deletion, and wait five minutes for its next attempt.
    SchedulerAsyncPreemption: false
  defaultPodTemplatePath: templates/pod.yaml
  workloadTemplate:
  - opcode: createNodes
    countParam: $initNodes
    nodeTemplatePath: templates/node-slots.yaml
    templateParams:
      initPods: $initPods
      measurePods: $measurePods
  - opcode: createPods
    countParam: $initPods
    namespace: warmup
  - opcode: createPods
    countParam: $measurePods
    namespace: low-priority
    podTemplatePath: templates/pod-slot.yaml
    templateParams:
      priority: 0
  - opcode: createPods
    countParam: $measurePods
    namespace: measured
    podTemplatePath: templates/pod-slot.yaml
    templateParams:
      priority: 10
    collectMetrics: true
  workloads:
  - name: Default
    labels: [performance]
    params:
      initNodes: 500
      initPods: 200
      measurePods: 1000
