package ci

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/ci/internal/measure"
	vcs "github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/perf/request"
)

// builds are the two sides of a measurement, with what the verdict calls them.
type builds struct {
	base, head         measure.Build
	baseName, headName string
}

// buildsOwn reports whether the gate builds a user's repository, and not schedbench.
func (g Gate) buildsOwn() bool { return g.Package+g.BuildCommand != "" }

func (g Gate) newBuilder(ctx context.Context, dir string) (*measure.Builder, error) {
	repository, err := vcs.Open(ctx, ".")
	return &measure.Builder{Repository: repository, Package: g.Package, Command: g.BuildCommand, Dir: dir}, err
}

// findBase returns the commit that Against stands for.
func (g Gate) findBase(ctx context.Context) (vcs.Commit, error) {
	repository, err := vcs.Open(ctx, ".")
	switch {
	case err != nil:
		return vcs.Commit{}, err
	case g.buildsOwn():
		return repository.MergeBase(ctx, g.Against, "HEAD")
	}
	return repository.Resolve(ctx, g.Against)
}

// build returns the two sides, having built into dir what Against asks for.
func (g Gate) build(ctx context.Context, base vcs.Commit, dir string) (b builds, err error) {
	if g.Against == "" {
		return builds{measure.Build{Path: g.Base}, measure.Build{Path: g.Head}, g.Base, g.Head}, nil
	}
	builder, err := g.newBuilder(ctx, dir)
	if err != nil {
		return b, err
	}
	b.baseName, b.headName = fmt.Sprintf("%s (%.12s)", g.Against, base.Hash), g.Schedbench
	b.head = measure.Build{Kind: measure.Schedbench, Path: g.Schedbench}
	if g.buildsOwn() {
		b.baseName, b.headName = fmt.Sprintf("the merge base with %s (%.12s)", g.Against, base.Hash), "the work tree"
		fmt.Fprintln(g.Progress, "building", b.headName)
		if b.head, err = builder.Build(ctx, nil); err != nil {
			return b, err
		}
	}
	fmt.Fprintln(g.Progress, "building", b.baseName)
	if b.base, err = builder.Build(ctx, &base.Commit); err != nil {
		return b, err
	}
	return b, g.checkBuilds(b, builder)
}

func (g Gate) checkBuilds(b builds, builder *measure.Builder) error {
	switch {
	case b.base.Kind != b.head.Kind:
		return fmt.Errorf("of %s and %s, one builds a guest and the other a program; they cannot be compared", b.baseName, b.headName)
	case b.base.SHA256 == b.head.SHA256 && strings.Contains(g.BuildCommand, builder.Repository.Root):
		return fmt.Errorf("--build-command names %s and gave the same guest twice, so it may have built the work tree both times; use relative paths", builder.Repository.Root)
	case b.head.Kind == measure.Program && len(g.Measure.Arms) > 0:
		return errors.New("--arm is not for a program, whose own plugins are measured; leave it out")
	case b.head.Kind == measure.Guest:
		return g.checkGuests()
	}
	return nil
}

// identical reports whether the two sides were built to the same bytes, and would run with the same arguments.
func (g Gate) identical(b builds) bool {
	return g.buildsOwn() && b.base.SHA256 == b.head.SHA256 &&
		!slices.ContainsFunc(g.Measure.GuestArgs, func(a request.GuestArg) bool { return a.Arm != "" })
}
