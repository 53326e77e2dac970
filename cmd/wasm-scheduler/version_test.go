package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

func TestVersion(t *testing.T) {
	executable, err := os.Executable()
	check(t, err)
	out, err := (&exec.Cmd{Path: executable, Args: []string{"wasm-scheduler", "--version"}}).Output()
	check(t, err)
	if want := `^wasm-scheduler \S+\ncommit \S+\nKubernetes v1\.\d+\.\d+\nwazero v\S+\nGo go\S+\n$`; !regexp.MustCompile(want).Match(out) {
		t.Errorf("got %q, want %s", out, want)
	}
}
