// Package testrepo makes git repositories for tests.
package testrepo

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Enter makes the working directory a new repository on the branch main, and keeps the user's git settings out of the test.
func Enter(t testing.TB) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "repo")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	Git(t, "init", "--initial-branch=main", dir)
	t.Chdir(dir)
}

// Git runs git, and returns what it printed.
func Git(t testing.TB, args ...string) string {
	t.Helper()
	return run(t, "", args...)
}

func run(t testing.TB, input string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files, given as pairs of a path and its text.
func Write(t testing.TB, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		err := os.MkdirAll(filepath.Dir(files[i]), 0o755)
		if err == nil {
			err = os.WriteFile(files[i], []byte(files[i+1]), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Commit writes files, commits the whole work tree, and returns the hash.
func Commit(t testing.TB, subject string, files ...string) string {
	t.Helper()
	Write(t, files...)
	Git(t, "add", "--all")
	Git(t, "commit", "--allow-empty", "--message", subject)
	return Git(t, "rev-parse", "HEAD")
}

// Line gives an empty repository n commits, with the subjects "Change 0" and so
// on, and returns their hashes. Their dates run backwards, as a rebase can leave them.
func Line(t testing.TB, n int) []string {
	t.Helper()
	var stream strings.Builder
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter test <test@example.com> %d +0000\ndata <<END\nChange %d\nEND\n", 1_700_000_000-3600*i, i)
	}
	run(t, stream.String(), "fast-import", "--quiet")
	return strings.Fields(Git(t, "rev-list", "--reverse", "main"))
}

// Snapshot describes every file below the working directory, .git included.
func Snapshot(t testing.TB) (files []string) {
	t.Helper()
	err := filepath.Walk(".", func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
