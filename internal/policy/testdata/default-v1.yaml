# The policy of `schedbench gate`. This file is also built in. To change it, copy
# it to ci/gate.yaml in your repository, or name the copy with --policy.
# docs/gate.md lists every key.
formatVersion: 1

# A significant change for the worse fails the gate if it is larger than this.
threshold: 5%

# A match is a filter as benchstat's -filter takes it. Later rules win.
rules:
  # The cluster tier is too noisy to gate a pull request on.
  - match: .name:Cluster
    inform: true
    optional: true

  # An extension point is a noisier part of the whole cycle, which is judged.
  # It may go when a plugin stops using it. Three points are outside the cycle.
  - match: .name:Cycle /point:/./ -/point:(SignPod OR QueueingHint OR PostFilter)
    inform: true
    removable: true
    optional: true

  # The extender's time is mostly that of the kernel's loopback.
  - match: .name:(Cycle OR Scheduler) /arm:extender
    inform: true
    optional: true

  # A budget holds whatever the base did. For "wasm at most 3 times native":
  # - match: .name:Cycle /arm:wasm -/point:/./
  #   maxOverhead: 3
