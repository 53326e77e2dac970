package measure

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/perf/results"
)

// Kind is what a [Build] is.
type Kind int

// The kinds.
const (
	// Guest is a wasm module.
	Guest Kind = iota
	// Program is a user's program that adds compiled plugins through perf.Init.
	Program
	// Schedbench is the command itself.
	Schedbench
)

// Build is one side of a measurement.
type Build struct {
	Kind Kind
	Path string
	// SHA256 and Source are set by a [Builder]. Source is nil for the work tree.
	SHA256 string
	Source *results.Source
}

// ErrBuild is in the chain of an error that lies with the commit, and not with the machine.
var ErrBuild = errors.New("cannot build")

// Builder builds commits of a repository in a temporary folder. It writes
// neither to the work tree nor to .git.
type Builder struct {
	Repository *git.Repository
	// Package is a Go package, and Command a shell command that writes to $OUT.
	// Both are as from the repository's Prefix. With neither, it builds schedbench.
	Package, Command string
	// Dir is the folder for what was built.
	Dir string
}

const (
	mainPackage    = "cmd/schedbench"
	harnessPackage = "github.com/schedbench/schedbench/perf"
)

// Build builds a commit, or for nil the work tree.
func (b *Builder) Build(ctx context.Context, commit *results.Commit) (built Build, err error) {
	top, err := makeSourceFolder()
	if err != nil {
		return built, err
	}
	scratch, err := NewScratch(top)
	if err != nil {
		return built, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	source, err := mirrorSurroundings(b.Repository.Root, filepath.Join(top, "source"))
	if err != nil {
		return built, err
	}
	name := "the work tree"
	if commit == nil {
		err = b.Repository.ExportWorkTree(ctx, source)
	} else {
		name, built.Source = commit.Short(), &results.Source{Commit: *commit}
		err = b.Repository.Export(ctx, commit.Hash, source)
	}
	if err != nil {
		return built, err
	}

	out := filepath.Join(top, "out.wasm")
	if err = b.compile(ctx, scratch, source, out); err == nil {
		err = b.keep(out, &built)
	}
	if ctx.Err() != nil {
		return built, context.Cause(ctx)
	} else if err != nil {
		return built, fmt.Errorf("%w %s: %w", ErrBuild, name, err)
	}
	return built, nil
}

func (b *Builder) compile(ctx context.Context, scratch *Scratch, source, out string) error {
	dir := filepath.Join(source, b.Repository.Prefix)
	run := func(env []string, name string, args ...string) (string, error) {
		var output strings.Builder
		cmd := exec.CommandContext(ctx, name, args...)
		// An interrupted go command leaves its work folder behind, so that goes with the source.
		cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{"PWD=" + dir, "GOTMPDIR=" + scratch.Dir}, env)
		cmd.Stdout, cmd.Stderr = &output, &output
		if err := scratch.run(cmd); err != nil {
			const most = 30
			lines := strings.Split(strings.TrimSpace(output.String()), "\n")
			return "", fmt.Errorf("%w\n%s", err, strings.Join(lines[max(0, len(lines)-most):], "\n"))
		}
		return output.String(), nil
	}
	// Without a build ID, an edit that changes no code gives the same bytes.
	// Leaving out a program's debug information saves linking time.
	env, flags, pkg := []string(nil), []string{"-ldflags=-w -buildid="}, b.Package
	if pkg+b.Command == "" {
		dir, env, pkg = source, []string{"GOWORK=off"}, "./"+mainPackage
		if _, err := os.Stat(filepath.Join(dir, pkg)); err != nil {
			return fmt.Errorf("it has no %s; to gate a plugin of your own, give --package or --build-command, or its two builds: schedbench gate old.wasm new.wasm", mainPackage)
		}
	} else if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("it has no folder %s, which is the working directory", b.Repository.Prefix)
	}
	if b.Command != "" {
		_, err := run([]string{"OUT=" + out}, shell, "-c", b.Command)
		return err
	}
	if b.Package != "" {
		imports, err := run(nil, "go", "list", "-e", "-deps", "-buildvcs=false", "--", pkg)
		if err != nil {
			return err
		}
		if !slices.Contains(strings.Fields(imports), harnessPackage) {
			env, flags = []string{"GOOS=wasip1", "GOARCH=wasm"}, []string{"-buildmode=c-shared", "-trimpath", "-ldflags=-buildid="}
		}
	}
	_, err := run(env, "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", out}, flags, []string{"--", pkg})...)
	return err
}

// keep finds out what was built, and moves it to the builder's folder.
func (b *Builder) keep(out string, built *Build) error {
	data, err := os.ReadFile(out)
	if err != nil {
		return errors.New("nothing was written to $OUT; have the command write the guest there, and put it in single quotes so that your shell leaves $OUT alone")
	}
	extension := ""
	switch {
	case b.Package+b.Command == "":
		built.Kind = Schedbench
	case bytes.HasPrefix(data, []byte("\x00asm")):
		built.Kind, extension = Guest, ".wasm"
	case bytes.Contains(data, []byte(build.GateVariable)):
		built.Kind = Program
	default:
		return fmt.Errorf("%s gives neither a wasm module, nor a program that calls perf.Init of a schedbench that is new enough to be gated",
			cmp.Or(b.Package, "the command"))
	}
	built.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
	built.Path = filepath.Join(b.Dir, built.SHA256[:16]+extension)
	return os.Rename(out, built.Path)
}

// mirrorSurroundings makes a place in top for a copy of the work tree at root, and returns it.
// Links to what lies around the work tree keep a path such as go.mod's "replace => ../sdk" valid.
func mirrorSurroundings(root, top string) (string, error) {
	const levels = 3
	outer := root
	for range levels {
		outer = filepath.Dir(outer)
	}
	inside, err := filepath.Rel(outer, root)
	if err != nil {
		return "", err
	}
	for name := range strings.SplitSeq(inside, string(filepath.Separator)) {
		if err := os.MkdirAll(filepath.Join(top, name), 0o700); err != nil {
			return "", err
		}
		neighbours, _ := os.ReadDir(outer) // What cannot be listed is not linked.
		for _, n := range neighbours {
			if n.Name() != name && n.Name() != ".git" && outer != root {
				err = errors.Join(err, os.Symlink(filepath.Join(outer, n.Name()), filepath.Join(top, n.Name())))
			}
		}
		outer, top = filepath.Join(outer, name), filepath.Join(top, name)
	}
	return top, err
}

// makeSourceFolder makes the first temporary folder of a fixed series that is
// free. Go's build cache is keyed by a package's folder, so with the same folder
// only what differs from an earlier build is compiled.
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
