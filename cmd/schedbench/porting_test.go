package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var (
	// sourceFile matches a Go file of the page: its path, in the sentence before it, and its text.
	sourceFile   = regexp.MustCompile("(?s)`(\\w+/\\w+\\.go)`[^`]*?(?:`main`[^`]*?)?```go\n(.*?)```")
	consoleFence = regexp.MustCompile("(?s)```console\n(.*?)```")
)

func TestThePortingPagesCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: links a build of schedbench, and verifies and measures with it")
	}
	page := read(t, filepath.Join(repository, "docs", "porting.md"))
	fork := t.TempDir()
	clone, err := filepath.Abs(repository)
	for _, file := range sourceFile.FindAllStringSubmatch(page, -1) {
		path := filepath.Join(fork, file[1])
		err = errors.Join(err, os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[2]), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	// Without its debug information, the program links in half the time.
	env := []string{"CLONE=" + clone, "GOPROXY=off", "GOSUMDB=off", "GOWORK=off", "GOFLAGS=-ldflags=-w"}
	runLines(t, fork, consoleFence.FindStringSubmatch(page)[1], env...)

	command := filepath.Join(fork, "schedbench")
	built := command + "-itself"
	if err := errors.Join(os.Rename(command, built), os.WriteFile(command, fmt.Appendf(nil, smallSchedbench, asCommand, built), 0o700)); err != nil {
		t.Fatal(err)
	}
	var printed string
	for _, step := range shellFence.FindAllStringSubmatch(page, -1) {
		printed += runLines(t, fork, step[1], env...)
	}
	contains(t, printed, "nominatedNodeName", "answers of wasm equal those of native", "Quiet: basic", "serial time", "Report: results/")
}
