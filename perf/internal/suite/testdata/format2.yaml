# A suite of format 2, with the keys that it added. It has to load as it is in every later version.
formatVersion: 2
timeLimit: {scheduler: 2m}
defaults:
  precision: 1%
  guestArgs: [callTimeout=1s]
comparisons:
- plugin: NodeNumber
  precision: {cluster: 5%}
- plugin: Mine
  workload: preemption
  rounds: {scheduler: 8}
  guestArgs: {"wasm:logSeverity": 2}
