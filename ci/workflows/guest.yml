# Gates a repository that holds a wasm scheduler plugin. Copy this file to
# .github/workflows/, and set the three values under env.
name: guest performance

on:
  pull_request:
  # Pull requests can read the caches of the default branch, so it fills them.
  push:
    branches: [main]

permissions:
  contents: read

env:
  PLUGIN: Mine
  GUEST_PACKAGE: .
  # Name a release here, so that the gate changes only when you want it to.
  SCHEDBENCH_VERSION: latest

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # HEAD^ is the base: a pull request is checked out as a merge into it.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: schedbench-${{ runner.os }}-${{ runner.arch }}-${{ env.SCHEDBENCH_VERSION }}-${{ github.sha }}
          restore-keys: schedbench-${{ runner.os }}-${{ runner.arch }}-
      - name: Install schedbench
        run: go install "github.com/schedbench/schedbench/cmd/schedbench@$SCHEDBENCH_VERSION"
      - name: Build the guest before and after
        env:
          GOOS: wasip1
          GOARCH: wasm
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^
          go build -C "$RUNNER_TEMP/base" -buildmode=c-shared -o "$PWD/old.wasm" "$GUEST_PACKAGE"
          go build -buildmode=c-shared -o new.wasm "$GUEST_PACKAGE"
      # Saved before the gate, which may fail.
      - if: github.event_name == 'push' || steps.cache.outputs.cache-matched-key == ''
        uses: actions/cache/save@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Gate
        run: schedbench gate old.wasm new.wasm --plugin "$PLUGIN" --out results/gate
      - name: Write the summary and the report
        if: ${{ !cancelled() && hashFiles('results/gate/verdict.md') != '' }}
        run: |
          cat results/gate/verdict.md >> "$GITHUB_STEP_SUMMARY"
          if [ -d results/gate/head ]; then
            schedbench report results/gate/head --base results/gate/base --out results/gate/report.html
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: schedbench-gate
          path: results/gate
