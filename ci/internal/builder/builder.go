// Package builder builds the sides of a gate from a repository's commits, or from its work tree.
package builder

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

	"github.com/schedbench/schedbench/ci/internal/scratch"
	"github.com/schedbench/schedbench/internal/gated"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/results"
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
	// wasmMagic starts every wasm module.
	wasmMagic      = "\x00asm"
	mainPackage    = "cmd/schedbench"
	harnessPackage = "github.com/schedbench/schedbench/perf"
)

// Build builds a commit, or for nil the work tree.
func (b *Builder) Build(ctx context.Context, commit *results.Commit) (built Build, err error) {
	top, err := makeSourceFolder()
	if err != nil {
		return built, err
	}
	folder, err := scratch.Adopt(top)
	if err != nil {
		return built, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	source, err := mirrorSurroundings(b.Repository.Root, filepath.Join(top, "source"))
	if err != nil {
		return built, err
	}
	name := "the work tree"
	if commit == nil {
		err = b.Repository.ExportWorkTree(ctx, source)
	} else {
		name = commit.Short()
		built.Source = &results.Source{Commit: *commit}
		err = b.Repository.Export(ctx, commit.Hash, source)
	}
	if err != nil {
		return built, err
	}

	out := filepath.Join(top, "out.wasm")
	err = b.compile(ctx, folder, source, out)
	if err == nil {
		err = b.keep(out, &built)
	}
	if ctx.Err() != nil {
		return built, context.Cause(ctx)
	}
	if err != nil {
		return built, fmt.Errorf("%w %s: %w", ErrBuild, name, err)
	}
	return built, nil
}

// buildsSchedbench reports whether the repository is schedbench's own.
func (b *Builder) buildsSchedbench() bool { return b.Package == "" && b.Command == "" }

// Without a build ID, an edit that changes no code gives the same bytes.
// Leaving out a program's debug information saves linking time.
var (
	programFlags = []string{"-ldflags=-w -buildid="}
	guestFlags   = []string{"-buildmode=c-shared", "-trimpath", "-ldflags=-buildid="}
)

// compile builds the copy of the repository at source into the file out.
func (b *Builder) compile(ctx context.Context, folder *scratch.Folder, source, out string) error {
	if b.buildsSchedbench() {
		if _, err := os.Stat(filepath.Join(source, mainPackage)); err != nil {
			return fmt.Errorf("it has no %s; to gate a plugin of your own, give --package or --build-command, or its two builds: schedbench gate old.wasm new.wasm", mainPackage)
		}
		return workDir{folder, source}.goBuild(ctx, []string{"GOWORK=off"}, programFlags, "./"+mainPackage, out)
	}
	dir := workDir{folder, filepath.Join(source, b.Repository.Prefix)}
	if _, err := os.Stat(dir.path); err != nil {
		return fmt.Errorf("it has no folder %s, which is the working directory", b.Repository.Prefix)
	}
	if b.Command != "" {
		_, err := dir.run(ctx, []string{"OUT=" + out}, scratch.Shell, "-c", b.Command)
		return err
	}
	imports, err := dir.run(ctx, nil, "go", "list", "-e", "-deps", "-buildvcs=false", "--", b.Package)
	if err != nil {
		return err
	}
	if slices.Contains(strings.Fields(imports), harnessPackage) {
		return dir.goBuild(ctx, nil, programFlags, b.Package, out)
	}
	return dir.goBuild(ctx, []string{"GOOS=wasip1", "GOARCH=wasm"}, guestFlags, b.Package, out)
}

// workDir is where a build's commands run.
type workDir struct {
	folder *scratch.Folder
	path   string
}

func (d workDir) goBuild(ctx context.Context, env, flags []string, pkg, out string) error {
	_, err := d.run(ctx, env, "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", out}, flags, []string{"--", pkg})...)
	return err
}

// run returns what a command printed, or an error with the end of that.
func (d workDir) run(ctx context.Context, env []string, name string, args ...string) (string, error) {
	var output strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = d.path
	// An interrupted go command leaves its work folder behind, so that goes with the source.
	cmd.Env = slices.Concat(os.Environ(), []string{"PWD=" + d.path, "GOTMPDIR=" + d.folder.Dir}, env)
	cmd.Stdout = &output
	cmd.Stderr = &output
	if err := d.folder.Run(cmd); err != nil {
		const most = 30
		lines := strings.Split(strings.TrimSpace(output.String()), "\n")
		return "", fmt.Errorf("%w\n%s", err, strings.Join(lines[max(0, len(lines)-most):], "\n"))
	}
	return output.String(), nil
}

// keep finds out what was built, and moves it to the builder's folder.
func (b *Builder) keep(out string, built *Build) error {
	data, err := os.ReadFile(out)
	if err != nil {
		return errors.New("nothing was written to $OUT; have the command write the guest there, and put it in single quotes so that your shell leaves $OUT alone")
	}
	extension := ""
	switch {
	case bytes.HasPrefix(data, []byte(wasmMagic)):
		built.Kind = Guest
		extension = ".wasm"
	case !gated.Serves(out) && b.buildsSchedbench():
		return errors.New("that schedbench is too old to measure for this one; give a later commit")
	case !gated.Serves(out):
		return fmt.Errorf("%s gives neither a wasm module, nor a program that calls perf.Init; if it does call that, upgrade the schedbench in its go.mod",
			cmp.Or(b.Package, "the command"))
	case b.buildsSchedbench():
		built.Kind = Schedbench
	default:
		built.Kind = Program
	}
	built.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
	built.Path = filepath.Join(b.Dir, built.SHA256[:16]+extension)
	return os.Rename(out, built.Path)
}
