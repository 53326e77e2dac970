package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/request"
)

// Sides are the two builds of a measurement, with what the verdict calls them.
type Sides struct {
	Base, Head         builder.Build
	BaseName, HeadName string
}

func (s Sides) doubt() string { return cmp.Or(s.Head.Doubt, s.Base.Doubt) }

// Caveats warn of what the two builds do not tell apart.
func (s Sides) Caveats() (warnings []string) {
	notCompared := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Base.NotCompared, s.Head.NotCompared))))
	if len(notCompared) > 0 {
		warnings = append(warnings, "not compared: "+human.List(notCompared))
	}
	if s.doubt() != "" {
		warnings = append(warnings, s.doubt())
	}
	return warnings
}

// buildsOwn reports whether the gate builds a user's repository, and not schedbench.
func (g Gate) buildsOwn() bool { return g.Package+g.BuildCommand != "" }

// NewBuilder returns a builder of the repository around the working directory, which keeps its builds in dir.
func (g Gate) NewBuilder(ctx context.Context, dir string) (*builder.Builder, error) {
	repository, err := git.Open(ctx, ".")
	return &builder.Builder{Repository: repository, Package: g.Package, Command: g.BuildCommand, Dir: dir}, err
}

// findBase returns the commit that Against stands for.
func (g Gate) findBase(ctx context.Context) (git.Commit, error) {
	repository, err := git.Open(ctx, ".")
	switch {
	case err != nil:
		return git.Commit{}, err
	case g.buildsOwn():
		return repository.MergeBase(ctx, g.Against, "HEAD")
	}
	return repository.Resolve(ctx, g.Against)
}

// build returns the two sides, having built into dir what Against asks for.
func (g Gate) build(ctx context.Context, base git.Commit, dir string) (Sides, error) {
	if g.Against == "" {
		return Sides{Base: builder.Build{Path: g.Base}, Head: builder.Build{Path: g.Head}, BaseName: g.Base, HeadName: g.Head}, nil
	}
	b, err := g.NewBuilder(ctx, dir)
	if err != nil {
		return Sides{}, err
	}
	sides := Sides{
		Head:     builder.Build{Kind: builder.Schedbench, Path: g.Schedbench},
		BaseName: fmt.Sprintf("%s (%.12s)", g.Against, base.Hash),
		HeadName: g.Schedbench,
	}
	if g.buildsOwn() {
		sides.BaseName = "the merge base with " + sides.BaseName
		sides.HeadName = "the work tree"
		fmt.Fprintln(g.Progress, "building", sides.HeadName)
		sides.Head, err = b.Build(ctx, nil)
		if err != nil {
			return Sides{}, err
		}
	}
	fmt.Fprintln(g.Progress, "building", sides.BaseName)
	sides.Base, err = b.Build(ctx, &base.Commit)
	if err != nil {
		return Sides{}, err
	}
	return sides, g.CheckSides(sides)
}

// CheckSides returns an error if two builds of a repository cannot be compared.
func (g Gate) CheckSides(sides Sides) error {
	switch {
	case sides.Base.Kind != sides.Head.Kind:
		return fmt.Errorf("of %s and %s, one builds a guest and the other a program; they cannot be compared", sides.BaseName, sides.HeadName)
	case sides.Base.SHA256 == sides.Head.SHA256 && sides.doubt() != "":
		return fmt.Errorf("both sides gave the same bytes, but %s", sides.doubt())
	case sides.Head.Kind == builder.Program && len(g.Measure.Arms) > 0:
		return errors.New("--arm is not for a program, whose own plugins are measured; leave it out")
	case sides.Head.Kind == builder.Guest:
		return g.checkGuests()
	}
	return nil
}

// Identical reports whether the two sides were built to the same bytes, and would run with the same arguments.
func (g Gate) Identical(sides Sides) bool {
	return g.buildsOwn() && sides.Base.SHA256 == sides.Head.SHA256 &&
		!slices.ContainsFunc(g.Measure.GuestArgs, func(a request.GuestArg) bool { return a.Arm != "" })
}
