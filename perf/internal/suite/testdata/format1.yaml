# A suite of format 1, with every key. It has to load as it is in every later version.
formatVersion: 1
description: Before a release.
defaults:
  arms: [native, wasm]
  rounds: {cycle: 10, cluster: 4}
  sampleTime: 200ms
comparisons:
- plugin: NodeNumber
  workload: basic
  nodes: [100, 1000]
  rounds: {cluster: 2}
  pods: {cluster: 300}
  warmupPods: 50
- plugin: [ImageLocality, NodeNumber+ImageLocality]
  workload: images
  arms: wasm
  workers: 16
  scan: 100
- plugin: Mine
  workload: preemption
- plugin: Mine
  workload: own/config.yaml:Own/Small
  tier: cluster
