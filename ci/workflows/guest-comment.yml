# Shows the verdict of guest.yml in one comment on the pull request, and keeps it
# up to date. It takes effect once it is on the default branch.
#
# This workflow can write, even for a pull request from a fork. So it checks out
# nothing, and takes only text from the gate's run, whose files the fork controls.
name: guest performance comment

on:
  workflow_run:
    workflows: [guest performance]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

# Two at once would each make a comment.
concurrency: schedbench-comment-${{ github.event.workflow_run.head_repository.full_name }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      # A run that failed early has no files, and its comment must still replace an older pass.
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: schedbench
          path: ${{ runner.temp }}/out
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Write the comment
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
          CONCLUSION: ${{ github.event.workflow_run.conclusion }}
          RUN_URL: ${{ github.event.workflow_run.html_url }}
        run: |
          # The event does not name a fork's pull request. One that has moved on gets its comment from a later run.
          pull=$(gh api --method GET "repos/$GITHUB_REPOSITORY/pulls" -f "head=$HEAD" |
            jq -r 'first(.[] | select(.head.sha == env.HEAD_SHA) | .number)')
          [ -n "$pull" ] || exit 0

          # Nothing can end an indented block while every line is indented.
          as_text() { jq -Rrs '.[:40000] | split("\n")[:300][] | "    " + gsub("[[:cntrl:]]"; " ")'; }
          export MARK='<!-- schedbench -->'
          verdict=$RUNNER_TEMP/out/verdict.txt body=$RUNNER_TEMP/comment.md
          printf '%s\n**schedbench gate: %s** at %s ([run and report](%s))\n\n' "$MARK" "$CONCLUSION" "$HEAD_SHA" "$RUN_URL" >"$body"
          if [ -f "$verdict" ] && [ ! -L "$verdict" ]; then
            {
              # The last line has the worst row, its size and the function that grew.
              tail -n 1 "$verdict" | cut -c 1-1000 | fold -s -w 100 | as_text
              printf '\n<details><summary>Rows, worst first</summary>\n\n'
              as_text <"$verdict"
              printf '\n</details>\n'
            } >>"$body"
          else
            echo 'The run ended without a verdict.' >>"$body"
          fi

          comment=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$pull/comments" |
            jq -rs 'first(.[][] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id)')
          if [ -n "$comment" ]; then
            gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$comment" -F "body=@$body"
          else
            gh api --silent --method POST "repos/$GITHUB_REPOSITORY/issues/$pull/comments" -F "body=@$body"
          fi
