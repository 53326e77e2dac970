package main

import (
	"regexp"
	"testing"
)

func TestVersion(t *testing.T) {
	out, err := self(t, "wasm-scheduler", "--version").Output()
	check(t, err)
	if want := `^wasm-scheduler \S+\ncommit \S+\nKubernetes v1\.\d+\.\d+\nwazero v\S+\nGo go\S+\n$`; !regexp.MustCompile(want).Match(out) {
		t.Errorf("got %q, want %s", out, want)
	}
}
