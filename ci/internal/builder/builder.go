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
	"github.com/schedbench/schedbench/internal/human"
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
	// NotCompared says what the build took that is not of its own commit's sources.
	NotCompared []string
	// Doubt, if set, is why the build may not have come from its own sources at all, with the way to mend that.
	Doubt string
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
func (b *Builder) Build(ctx context.Context, commit *results.Commit) (Build, error) {
	built, deletedWasm, err := b.attempt(ctx, commit, true)
	if deletedWasm && errors.Is(err, ErrBuild) {
		// Some wasm module may be an input.
		built, _, err = b.attempt(ctx, commit, false)
	}
	return built, err
}

// attempt builds in a fresh copy, if need be without the wasm modules that it has.
func (b *Builder) attempt(ctx context.Context, commit *results.Commit, deleteWasm bool) (built Build, deletedWasm bool, err error) {
	top, err := makeSourceFolder()
	if err != nil {
		return built, false, err
	}
	folder, err := scratch.Adopt(top)
	if err != nil {
		return built, false, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	s := &source{repository: b.Repository, mirror: filepath.Join(top, "source"), command: b.Command}
	if err := b.export(ctx, commit, s); err != nil {
		return built, false, err
	}
	if deletedWasm, err = s.outdateProducts(deleteWasm); err != nil {
		return built, false, err
	}

	out := filepath.Join(top, "out.wasm")
	err = b.compile(ctx, folder, s, out)
	if err == nil {
		built, err = b.keep(s, out)
	}
	name := "the work tree"
	if commit != nil {
		name = commit.Short()
		built.Source = &results.Source{Commit: *commit}
	}
	switch {
	case ctx.Err() != nil:
		return built, false, context.Cause(ctx)
	case err != nil && len(s.tooLarge) > 0:
		name += fmt.Sprintf(" (without %s, which is too large to copy; name it by its absolute path)", human.Names(s.tooLarge))
	}
	if err != nil {
		err = fmt.Errorf("%w %s: %w", ErrBuild, name, err)
	}
	return built, deletedWasm, err
}

func (b *Builder) export(ctx context.Context, commit *results.Commit, s *source) error {
	err := os.MkdirAll(s.root(), 0o700)
	if err != nil {
		return err
	}
	if commit == nil {
		err = b.Repository.ExportWorkTree(ctx, s.root())
	} else {
		err = b.Repository.Export(ctx, commit.Hash, s.root())
	}
	if err != nil {
		return err
	}
	return s.prepare(ctx)
}

// buildsSchedbench reports whether the repository is schedbench's own.
func (b *Builder) buildsSchedbench() bool { return b.Package == "" && b.Command == "" }

// Without a build ID, an edit that changes no code gives the same bytes.
// Leaving out a program's debug information saves linking time.
var (
	programFlags = []string{"-ldflags=-w -buildid="}
	guestFlags   = []string{"-buildmode=c-shared", "-trimpath", "-ldflags=-buildid="}
)

// packageFormat has go list print each package's path and, unless its module was downloaded, its folder.
const packageFormat = "{{.ImportPath}}\t{{with .Module}}{{if or .Main (and .Replace (not .Replace.Version))}}{{$.Dir}}{{end}}{{end}}"

// compile builds the copy of the repository into the file out.
func (b *Builder) compile(ctx context.Context, folder *scratch.Folder, s *source, out string) error {
	if b.buildsSchedbench() {
		if _, err := os.Stat(filepath.Join(s.root(), mainPackage)); err != nil {
			return fmt.Errorf("it has no %s; to gate a plugin of your own, give --package or --build-command, or its two builds: schedbench gate old.wasm new.wasm", mainPackage)
		}
		return workDir{folder: folder, path: s.root()}.goBuild(ctx, []string{"GOWORK=off"}, programFlags, "./"+mainPackage, out)
	}
	dir := workDir{folder: folder, path: s.mirrored(s.workDir()), env: s.env}
	if _, err := os.Stat(dir.path); err != nil {
		return fmt.Errorf("it has no folder %s, which is the working directory", b.Repository.Prefix)
	}
	if b.Command != "" {
		_, err := dir.run(ctx, []string{"OUT=" + out}, scratch.Shell, "-c", b.Command)
		return err
	}
	pkg := b.Package
	if filepath.IsAbs(pkg) {
		pkg, _ = s.relocate(pkg, s.workDir())
	}
	packages, err := dir.run(ctx, nil, "go", "list", "-e", "-deps", "-buildvcs=false", "-f", packageFormat, "--", pkg)
	if err != nil {
		return err
	}
	isProgram := false
	for line := range strings.Lines(packages) {
		path, from, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		isProgram = isProgram || path == harnessPackage
		if from != "" && within(b.Repository.Root, resolve(from)) && !within(resolve(s.mirror), resolve(from)) {
			return fmt.Errorf("the go command takes %s from the work tree, %s, so both sides would have the same; name it by a relative path in go.mod", path, from)
		}
	}
	if isProgram {
		return dir.goBuild(ctx, nil, programFlags, pkg, out)
	}
	return dir.goBuild(ctx, []string{"GOOS=wasip1", "GOARCH=wasm"}, guestFlags, pkg, out)
}

// workDir is where a build's commands run.
type workDir struct {
	folder *scratch.Folder
	path   string
	env    []string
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
	cmd.Env = slices.Concat(os.Environ(), []string{"PWD=" + d.path, "GOTMPDIR=" + d.folder.Dir}, d.env, env)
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
func (b *Builder) keep(s *source, out string) (built Build, err error) {
	data, err := os.ReadFile(out)
	if err != nil {
		return built, errors.New("nothing was written to $OUT; have the command write the guest there, and put it in single quotes so that your shell leaves $OUT alone")
	}
	extension := ""
	switch {
	case bytes.HasPrefix(data, []byte(wasmMagic)):
		built.Kind = Guest
		extension = ".wasm"
	case !gated.Serves(out) && b.buildsSchedbench():
		return built, errors.New("that schedbench is too old to measure for this one; give a later commit")
	case !gated.Serves(out):
		return built, fmt.Errorf("%s gives neither a wasm module, nor a program that calls app.Main or perf.Init; if it does call one, upgrade the schedbench in its go.mod",
			cmp.Or(b.Package, "the command"))
	case b.buildsSchedbench():
		built.Kind = Schedbench
	default:
		built.Kind = Program
	}
	built.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
	built.Path = filepath.Join(b.Dir, built.SHA256[:16]+extension)
	built.NotCompared, built.Doubt = s.caveats(data)
	return built, os.Rename(out, built.Path)
}

// caveats returns the [Build.NotCompared] and the [Build.Doubt] of what was built.
func (s *source) caveats(output []byte) (notCompared []string, doubt string) {
	for _, real := range s.outside {
		notCompared = append(notCompared, s.shown(real)+", which is outside the repository")
	}
	kept, copied := s.keptProducts(output)
	for _, name := range kept {
		notCompared = append(notCompared, "the sources of "+name+", which the command does not build")
	}
	switch {
	case copied != "":
		doubt = fmt.Sprintf("the command only copied %s, which was built before; have it build that from the sources", copied)
	case len(s.naming) > 0:
		doubt = fmt.Sprintf("%s names %s, so it may have built the work tree both times; use relative paths", s.naming[0], s.repository.Root)
	}
	return notCompared, doubt
}
