# Every key of format version 1. Later versions must go on reading this file.
formatVersion: 1
threshold: 3%
resolution: 20%
rules:
  - match: .name:Parse .unit:ns/op
    threshold: 12.5%
    resolution: 40%
  - match: .name:Cluster
    inform: true
    optional: true
  - match: .name:Legacy
    removable: true
  - match: /arm:native
    judgeReference: true
  - match: /arm:wasm
    maxOverhead: 3
  - match: .name:Parse .unit:allocs/op
    max: 2
  - match: .unit:pods/s
    min: 400
