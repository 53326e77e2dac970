# Every key of format version 2. Later versions must go on reading this file.
formatVersion: 2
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
  - match: .name:Cycle /arm:native -/point:/./
    judgeReference: true
  - match: .name:Cycle /arm:wasm -/point:/./ .unit:ns/op
    maxOverhead: 3
  - match: .name:Parse .unit:allocs/op
    max: 2
  - match: .name:Bind .unit:pods/s
    min: 400
