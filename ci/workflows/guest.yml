# Gates pull requests to a repository that holds a wasm scheduler plugin, and
# keeps a history of its main branch. Copy this file and guest-comment.yml to
# .github/workflows/, and set the values under env.
name: guest performance

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

# The job that runs a pull request's code can only read.
permissions:
  contents: read
  pull-requests: read

env:
  PLUGIN: Mine
  # A shell command that writes the guest to $OUT.
  BUILD: GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -trimpath -buildvcs=false -o "$OUT" .
  # What to measure, for both the gate and the history.
  FLAGS: --tier cycle --tier scheduler --cores 1
  HISTORY_BRANCH: schedbench-history
  # A pull request with this label may be slower, or decide differently.
  ACCEPT_LABEL: performance-accepted
  # Both versions are fixed, so that the figures change only when you want them to.
  GO_VERSION: 1.26.8
  # A release or a commit. If it is empty, it is the one that your go.mod requires.
  SCHEDBENCH_VERSION: ""

jobs:
  measure:
    runs-on: ubuntu-24.04
    defaults:
      run:
        shell: bash
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          # All commits and branches: the merge base, the order of the runs, and the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: ${{ env.GO_VERSION }}
          cache: false
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: schedbench-${{ runner.os }}-${{ runner.arch }}-${{ env.GO_VERSION }}-${{ github.sha }}
          restore-keys: schedbench-${{ runner.os }}-${{ runner.arch }}-
      - name: Install schedbench
        run: |
          module=github.com/schedbench/schedbench
          version=${SCHEDBENCH_VERSION:-$(go list -m -f '{{.Version}}' "$module" || true)}
          go install "$module/cmd/schedbench@${version:?set SCHEDBENCH_VERSION in this workflow}"
      - name: Build the guest
        run: OUT="$RUNNER_TEMP/guest.wasm" sh -c "$BUILD"
      # Pull requests read the main branch's cache. It is saved before the gate, which may fail.
      - if: github.event_name == 'push' || steps.cache.outputs.cache-matched-key == ''
        uses: actions/cache/save@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Read the history
        run: |
          mkdir -p "$RUNNER_TEMP/history" "$RUNNER_TEMP/out"
          if git rev-parse --quiet --verify "origin/$HISTORY_BRANCH"; then
            git archive --output "$RUNNER_TEMP/history.tar" "origin/$HISTORY_BRANCH"
            tar -x -f "$RUNNER_TEMP/history.tar" -C "$RUNNER_TEMP/history"
          fi

      - name: Gate
        if: github.event_name == 'pull_request'
        env:
          ACCEPTED: ${{ contains(github.event.pull_request.labels.*.name, env.ACCEPT_LABEL) }}
        run: |
          read -ra flags <<<"$FLAGS"
          # There is no history until the main branch has been measured.
          if [ -d "$RUNNER_TEMP/history/runs" ]; then
            flags+=(--history "$RUNNER_TEMP/history")
          fi
          if [ "$ACCEPTED" = true ]; then
            flags+=(--accept "the pull request has the label $ACCEPT_LABEL")
          fi
          schedbench gate --against "origin/$GITHUB_BASE_REF" --build-command "$BUILD" --plugin "$PLUGIN" "${flags[@]}" --out "$RUNNER_TEMP/out"
      - name: Write the summary and the report
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: |
          out=$RUNNER_TEMP/out
          if [ -f "$out/verdict.md" ]; then
            cat "$out/verdict.md" >>"$GITHUB_STEP_SUMMARY"
          fi
          if [ -d "$out/head" ]; then
            schedbench report "$out/head" --base "$out/base" --out "$out/report.html"
          fi

      - name: Measure the main branch
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          read -ra flags <<<"$FLAGS"
          out=$RUNNER_TEMP/out
          schedbench run --plugin "$PLUGIN" --guest "wasm=$RUNNER_TEMP/guest.wasm" "${flags[@]}" --no-profiles --out "$out/result"
          schedbench history add "$out/result" --commit HEAD --store "$out/store"
          # Unless the level of an accepted pull request is recorded, every later one would fail as a drift.
          accepted=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" |
            jq -r 'first(.[] | select(.merged_at and any(.labels[]; .name == env.ACCEPT_LABEL)) | "#\(.number): \(.title)")')
          if [ -n "$accepted" ]; then
            schedbench history accept --store "$out/store" --reason "$accepted"
          fi
          cp -R "$out/store/." "$RUNNER_TEMP/history"
          schedbench history --store "$RUNNER_TEMP/history" --format markdown >>"$GITHUB_STEP_SUMMARY"
          schedbench history --store "$RUNNER_TEMP/history" --out "$out/history.html"

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: schedbench
          path: ${{ runner.temp }}/out

  # This job can write, so it runs only for the main branch, and runs none of its code.
  record:
    if: github.event_name == 'push'
    needs: measure
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          name: schedbench
          path: ${{ runner.temp }}/out
      - name: Push the run to the history
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          # Another run may push first. Its file has another name, so trying again is all it takes.
          for attempt in 1 2 3 4 5; do
            if git fetch origin "refs/heads/$HISTORY_BRANCH"; then
              git switch --detach FETCH_HEAD
            else
              git switch --orphan "start-$attempt"
            fi
            for folder in runs accepted; do
              if [ -d "$RUNNER_TEMP/out/store/$folder" ]; then
                cp -R "$RUNNER_TEMP/out/store/$folder" .
                git add "$folder"
              fi
            done
            git diff --cached --quiet || git commit --message "Add a run of $GITHUB_SHA"
            git push origin "HEAD:refs/heads/$HISTORY_BRANCH" && exit
            sleep "$attempt"
          done
          exit 1
