# Gates schedbench itself, or a fork of it: the wasm host and the built-in
# guests. Copy this file to .github/workflows/.
name: performance

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  # Pull requests can read the caches of the default branch, so it fills them.
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # HEAD^ is the base: a pull request is checked out as a merge into it.
          fetch-depth: 2
          persist-credentials: false
      # This also caches modules and builds, by go.sum.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: true
      - run: make build
      - name: Gate
        if: github.event_name == 'pull_request'
        env:
          ACCEPTED: ${{ contains(github.event.pull_request.labels.*.name, 'performance-accepted') }}
        run: |
          flags=()
          if [ "$ACCEPTED" = true ]; then
            flags+=(--accept "the pull request has the label performance-accepted")
          fi
          bin/schedbench gate --against HEAD^ --out results/gate "${flags[@]}"
      - name: Write the summary and the report
        if: ${{ !cancelled() && hashFiles('results/gate/verdict.md') != '' }}
        run: |
          cat results/gate/verdict.md >> "$GITHUB_STEP_SUMMARY"
          if [ -d results/gate/head ]; then
            bin/schedbench report results/gate/head --base results/gate/base --out results/gate/report.html
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: schedbench-gate
          path: results/gate
