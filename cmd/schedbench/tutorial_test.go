package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// smallSchedbench stands for bin/schedbench. It passes each command to the test binary, and has those that measure do so briefly.
const smallSchedbench = `#!/bin/sh
small="--nodes 50 --pods 40 --warmup-pods 10 --sample-time 20ms"
case $1 in
run) set -- "$@" $small --rounds 1 --verify-time 1s --no-profiles --no-placements ;;
gate) set -- "$@" $small --no-verify ;;
esac
%s=1 exec %q "$@"
`

// tutorialStep matches a block of commands, and the output that the page shows for it.
var tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")

// newClone returns a folder that serves as a clone of the repository, with bin/schedbench built.
func newClone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	self, selfErr := os.Executable()
	root, rootErr := filepath.Abs(repository)
	err := errors.Join(selfErr, rootErr, os.Mkdir(filepath.Join(dir, "bin"), 0o700),
		os.WriteFile(filepath.Join(dir, "bin", "schedbench"), fmt.Appendf(nil, smallSchedbench, asCommand, self), 0o700))
	for _, name := range []string{"Makefile", "go.mod", "go.sum", "guests"} {
		err = errors.Join(err, os.Symlink(filepath.Join(root, name), filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// runLines runs each line of a page's commands in dir, and returns their output. A line can say that it "# exits 1".
func runLines(t *testing.T, dir, lines string, env ...string) (printed string) {
	t.Helper()
	for line := range strings.Lines(lines) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), env...)
		var progress strings.Builder
		cmd.Stderr = &progress
		out, err := cmd.Output()
		want := 0
		if strings.Contains(line, "# exits 1") {
			want = 1
		}
		if cmd.ProcessState.ExitCode() != want {
			t.Fatalf("%s: %v, want exit %d\n%s%s", line, err, want, out, &progress)
		}
		printed += string(out)
		if want != 0 {
			printed += progress.String()
		}
	}
	return printed
}

func TestTheTutorialsCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: measures in every tier, and gates")
	}
	clone := newClone(t)
	var shown, printed string
	for _, step := range tutorialStep.FindAllStringSubmatch(read(t, filepath.Join(repository, "docs", "tutorial.md")), -1) {
		shown += step[2]
		// With this for its go, make leaves bin/schedbench as it is.
		printed += runLines(t, clone, step[1], "GO=true", "MAKEFLAGS=")
	}
	// The figures differ from run to run, and the words around them must not.
	for _, output := range []string{shown, printed} {
		contains(t, output, "all ", "serial time", "memory added", "NodeUnschedulable: cordoned", "Go wasm*", "extender", "The rest: schedbench report results/",
			"Report: results/", "mine is the guest new.wasm", "regressed", "grew: ", "called by main.", "FAIL: ", "guest-fuel/op", "it grew in ")
	}
	contains(t, printed, "Cluster tier", "Cycle tier")
}
