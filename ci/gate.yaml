# The policy of `schedbench gate` in this repository. It sets only what holds without
# one, so copy it to ci/gate.yaml in your own to start from. docs/gate.md lists every key.
formatVersion: 2

# A significant change for the worse fails the gate if it is larger than its threshold:
# 2% for the whole scheduler on one core, and 5% for most other rows. This raises those.
#
# threshold: 10%

# A rule holds for every row that it matches, and later rules win.
# A match is a filter as benchstat's -filter takes it.
#
# rules:
#   # A plugin whose time may move more.
#   - match: /plugin:ImageLocality .unit:ns/op
#     threshold: 10%
#
#   # A budget holds whatever the base did. This one is "wasm at most 3 times native".
#   - match: .name:Cycle /arm:wasm -/point:/./ .unit:ns/op
#     maxOverhead: 3
