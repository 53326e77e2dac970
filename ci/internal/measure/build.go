package measure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const mainPackage = "cmd/schedbench"

// Commit is a commit of the schedbench repository around the working directory.
type Commit struct {
	Hash string
	// root is the top of the work tree.
	root string
}

// Resolve finds the commit that ref names.
func Resolve(ctx context.Context, ref string) (Commit, error) {
	root, err := output(exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel"))
	if err != nil {
		return Commit{}, fmt.Errorf("--against needs git and a clone of schedbench as the working directory: %w", err)
	}
	hash, err := output(exec.CommandContext(ctx, "git", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}"))
	if err != nil {
		return Commit{}, fmt.Errorf("--against: %s has no commit %q; check the name, or fetch it (a shallow clone lacks older commits)", root, ref)
	}
	if err := exec.CommandContext(ctx, "git", "cat-file", "-e", hash+":"+mainPackage).Run(); err != nil {
		return Commit{}, fmt.Errorf("--against: %s has no %s to build; to gate a plugin of your own, give its two builds: schedbench gate old.wasm new.wasm",
			ref, mainPackage)
	}
	return Commit{Hash: hash, root: root}, nil
}

// Build builds the commit's schedbench into dir and returns its path. It writes
// neither to the work tree nor to the repository.
func (c Commit) Build(ctx context.Context, dir string) (program string, err error) {
	source, err := makeSourceFolder()
	if err != nil {
		return "", err
	}
	scratch, err := NewScratch(source)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	run := func(in string, env []string, name string, args ...string) error {
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = in, append(os.Environ(), env...), &stderr
		if err := scratch.run(cmd); err != nil {
			return fmt.Errorf("%w\n%s", err, strings.TrimSpace(stderr.String()))
		}
		return nil
	}

	// Unlike git archive, an index of our own gives the files as a checkout would.
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	for _, args := range [][]string{{"read-tree", c.Hash}, {"checkout-index", "--all", "--prefix=" + source + "/"}} {
		args = append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false",
			"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)
		if err := run(c.root, index, "git", args...); err != nil {
			return "", fmt.Errorf("cannot check out %s: %w", c.Hash, err)
		}
	}

	program = filepath.Join(dir, "schedbench")
	// An interrupted go command leaves its work folder behind, so that goes with the source.
	env := []string{"GOWORK=off", "PWD=" + source, "GOTMPDIR=" + source}
	// Leaving out the debug information saves linking time and changes no code.
	if err := run(source, env, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", program, "./"+mainPackage); err != nil {
		return "", fmt.Errorf("cannot build %s: %w", c.Hash, err)
	}
	return program, nil
}

// makeSourceFolder makes the first temporary folder of a fixed series that is
// free. Go's build cache is keyed by a package's folder, so with the same folder
// only what differs from an earlier base is compiled.
func makeSourceFolder() (string, error) {
	for i := 1; ; i++ {
		dir, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprint("schedbench-base-", i)))
		if err == nil {
			err = os.Mkdir(dir, 0o700)
		}
		if !errors.Is(err, os.ErrExist) {
			return dir, err
		}
	}
}

// output runs cmd and returns what it printed, or an error with its complaint.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%w\n%s", err, strings.TrimSpace(string(exitErr.Stderr)))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}
