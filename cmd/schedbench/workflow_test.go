package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/internal/testrepo"
)

// runner runs the shell steps of a workflow as GitHub's would, in the working directory.
type runner struct {
	t     *testing.T
	steps map[string]string
	// tools is first on PATH, and temp is RUNNER_TEMP.
	tools, temp string
}

func newRunner(t *testing.T, file string) *runner {
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	if err := yaml.Unmarshal([]byte(read(t, filepath.Join(repository, "ci", "workflows", file))), &workflow); err != nil {
		t.Fatal(err)
	}
	r := &runner{t: t, steps: map[string]string{}, tools: t.TempDir()}
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			r.steps[step.Name] = step.Run
			if strings.Contains(step.Run, "${{") {
				t.Errorf("%s pastes an expression into its script; pass it through env", step.Name)
			}
		}
	}
	for name, value := range workflow.Env {
		t.Setenv(name, value)
	}
	t.Setenv("PATH", r.tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	r.start()
	return r
}

// start begins another run.
func (r *runner) start() {
	r.temp = r.t.TempDir()
	r.t.Setenv("RUNNER_TEMP", r.temp)
	r.t.Setenv("GITHUB_STEP_SUMMARY", filepath.Join(r.temp, "summary.md"))
}

func (r *runner) script(path, text string) {
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o755); err != nil {
		r.t.Fatal(err)
	}
}

func (r *runner) run(wantExit int, steps ...string) {
	r.t.Helper()
	for _, step := range steps {
		cmd := exec.CommandContext(r.t.Context(), "bash", "-e", "-o", "pipefail", "-c", r.steps[step])
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != wantExit || r.steps[step] == "" {
			r.t.Fatalf("%s: exit %d, want %d\n%s", step, cmd.ProcessState.ExitCode(), wantExit, out)
		}
	}
}

func needJQ(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("jq is not on PATH")
	}
}

func TestGuestWorkflow(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests and measures them")
	}
	needJQ(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	sound := read(t, testguest.Faulty(t, ""))
	leaky := read(t, testguest.Faulty(t, "leak"))
	r := newRunner(t, "guest.yml")
	r.script(filepath.Join(r.tools, "schedbench"), asCommand+"=1 exec "+shell.Line([]string{self})+` "$@"`)
	t.Setenv("BUILD", `cp guest "$OUT"`)
	t.Setenv("FLAGS", "--tier cycle --workload basic --nodes 20 --pods 40 --rounds 4 --sample-time 10ms --no-verify")
	t.Setenv("GITHUB_BASE_REF", "main")
	t.Setenv("ACCEPTED", "false")
	// This gh says that the second commit comes from a pull request with the label.
	r.script(filepath.Join(r.tools, "gh"), `label=other; [ "$(git log -1 --format=%s)" != "Change 2" ] || label=$ACCEPT_LABEL
echo '[{"number": 7, "title": "Read $(taints)", "merged_at": "today", "labels": [{"name": "'$label'"}]}]'`)
	testrepo.Enter(t)
	origin := testrepo.Git(t, "rev-parse", "--show-toplevel")
	checkOut := func() {
		dir := t.TempDir()
		testrepo.Git(t, "clone", origin, dir)
		t.Chdir(dir)
	}

	for runs := 1; runs <= 2; runs++ {
		t.Chdir(origin)
		t.Setenv("GITHUB_SHA", testrepo.Commit(t, fmt.Sprint("Change ", runs), "guest", sound))
		r.start()
		checkOut()
		r.run(0, "Build the guest", "Read the history", "Measure the main branch")
		contains(t, read(t, filepath.Join(r.temp, "summary.md")), fmt.Sprint(runs, " run"))
		contains(t, read(t, filepath.Join(r.temp, "out", "history.html")), "plugin=Mine")
		if runs == 2 { // Its first push loses a race.
			r.script(filepath.Join(origin, ".git", "hooks", "pre-receive"), `rm "$0"; exit 1`)
		}
		for range 2 { // The job is run again.
			checkOut()
			r.run(0, "Push the run to the history")
		}
		files := testrepo.Git(t, "-C", origin, "ls-tree", "-r", "--name-only", "schedbench-history")
		if strings.Count(files, "runs/") != runs || strings.Count(files, "accepted/") != runs-1 {
			t.Fatalf("after %d runs the history has %q", runs, files)
		}
	}
	contains(t, testrepo.Git(t, "-C", origin, "grep", "reason", "schedbench-history"), "#7: Read $(taints)")

	r.start()
	checkOut()
	testrepo.Commit(t, "Leak", "guest", leaky)
	r.run(0, "Build the guest", "Read the history")
	r.run(1, "Gate")
	r.run(0, "Write the summary and the report")
	summary := read(t, filepath.Join(r.temp, "summary.md"))
	contains(t, summary, "the guest's memory grows")
	if strings.Contains(summary, "has no history") {
		t.Errorf("the gate's rows are not those of the history:\n%s", summary)
	}
	contains(t, read(t, filepath.Join(r.temp, "out", "report.html")), "FAIL")

	r.start()
	t.Setenv("ACCEPTED", "true")
	r.run(0, "Read the history", "Gate")
	contains(t, read(t, filepath.Join(r.temp, "out", "verdict.txt")), "ACCEPTED: ", "the label performance-accepted")
}

func TestCommentWorkflow(t *testing.T) {
	needJQ(t)
	r := newRunner(t, "guest-comment.yml")
	t.Chdir(t.TempDir())
	// This gh answers from files, and notes what it would have written.
	r.script(filepath.Join(r.tools, "gh"), `case "$*" in
*/pulls*head=fork:topic) echo '[{"number": 6, "head": {"sha": "other"}}, {"number": 7, "head": {"sha": "abc"}}]' ;;
*--paginate*/7/comments) cat comments ;;
*) echo "$4 $5" >>written; cp "${7#body=@}" body ;;
esac`)
	for name, value := range map[string]string{"GITHUB_REPOSITORY": "o/r", "HEAD": "fork:topic", "HEAD_SHA": "abc", "CONCLUSION": "failure", "RUN_URL": "url"} {
		t.Setenv(name, value)
	}
	const lookalike = `[{"id": 1, "user": {"login": "someone"}, "body": "<!-- schedbench -->"}]`
	testrepo.Write(t, "comments", lookalike)
	r.run(0, "Write the comment")
	contains(t, read(t, "body"), "gate: failure", "without a verdict")

	testrepo.Write(t, "comments", lookalike+`[{"id": 2, "user": {"login": "github-actions[bot]"}, "body": "<!-- schedbench -->\nold"}]`,
		filepath.Join(r.temp, "out", "verdict.txt"), "```\n</details>\r[markup](x)\n\n@markup $(touch ran)\n"+strings.Repeat("long line\n", 20_000)+"FAIL: 1 regressed\n")
	r.run(0, "Write the comment")
	body := read(t, "body")
	contains(t, body, "\n\n    FAIL: 1 regressed\n", "\n\n    ```\n    </details> [markup](x)\n    \n    @markup $(touch ran)\n")
	if len(body) > 65_536 {
		t.Errorf("the comment has %d bytes, more than GitHub takes", len(body))
	}

	t.Setenv("HEAD_SHA", "outdated")
	r.run(0, "Write the comment")
	if got, want := read(t, "written"), "POST repos/o/r/issues/7/comments\nPATCH repos/o/r/issues/comments/2\n"; got != want {
		t.Errorf("gh wrote:\n%swant:\n%s", got, want)
	}
}
