// Package git reads the user's repository by running git. It writes neither to
// the work tree nor to .git.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

// Deepen says how to give a shallow clone the commits that it lacks.
const Deepen = "this clone is shallow, so run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"

// Repository is a clone with a work tree.
type Repository struct {
	// Root is the top of the work tree, and Prefix the path from there to the folder that was opened.
	Root, Prefix string
	Shallow      bool
}

// Open finds the repository around a folder.
func Open(ctx context.Context, dir string) (*Repository, error) {
	out, err := (&Repository{Root: dir}).run(ctx, nil, "rev-parse", "--is-shallow-repository", "--show-toplevel", "--show-prefix")
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) < 3 {
		return nil, fmt.Errorf("this needs git, and a git repository as the working directory: %w", err)
	}
	return &Repository{Shallow: lines[0] == "true", Root: lines[1], Prefix: lines[2]}, nil
}

// run returns what git printed, less the last line break, or an error with its complaint.
func (r *Repository) run(ctx context.Context, env []string, args ...string) (string, error) {
	// Without these, reading commands refresh the index or start a daemon.
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args)...)
	cmd.Dir = r.Root
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.Output()
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s (%w)", strings.TrimSpace(string(exitErr.Stderr)), err)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Commit is a commit with its parents' hashes.
type Commit struct {
	results.Commit
	Parents []string
}

// log lists the commits that rev-list selects, newest first.
func (r *Repository) log(ctx context.Context, args ...string) ([]Commit, error) {
	out, err := r.run(ctx, nil, slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--format=%H%x00%P%x00%ct%x00%s"}, args, []string{"--"})...)
	var commits []Commit
	for line := range strings.SplitSeq(out, "\n") {
		// The other lines are rev-list's own headings.
		if fields := strings.SplitN(line, "\x00", 4); len(fields) == 4 {
			seconds, _ := strconv.ParseInt(fields[2], 10, 64) // A commit may lack its date.
			c := results.Commit{Hash: fields[0], Subject: strings.ToValidUTF8(fields[3], "\uFFFD"), Time: time.Unix(seconds, 0).UTC()}
			commits = append(commits, Commit{c, strings.Fields(fields[1])})
		}
	}
	return commits, err
}

// Resolve finds the commit that ref names.
func (r *Repository) Resolve(ctx context.Context, ref string) (Commit, error) {
	hash, err := r.run(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err == nil {
		var commits []Commit
		commits, err = r.log(ctx, "--max-count=1", hash)
		if len(commits) == 1 {
			return commits[0], err
		}
	}
	advice := "check the name, or fetch it"
	if r.Shallow {
		advice += "; " + Deepen
	}
	return Commit{}, fmt.Errorf("%s has no commit %q; %s", r.Root, ref, advice)
}

// SourceOf describes the work tree around a folder, or returns nil if there is none with
// a commit. As in git describe, untracked files do not make it dirty.
func SourceOf(ctx context.Context, dir string) *results.Source {
	r, err := Open(ctx, dir)
	if err != nil {
		return nil
	}
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return nil
	}
	changes, err := r.changes(ctx)
	return &results.Source{Commit: head.Commit, Dirty: changes != "" || err != nil}
}

// changes lists the tracked files that differ from HEAD.
func (r *Repository) changes(ctx context.Context) (changes string, err error) {
	own, err := os.MkdirTemp("", "schedbench-git-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(own)) }()
	git, err := r.private(ctx, own)
	if err != nil {
		return "", err
	}
	return git.run(ctx, "status", "--porcelain", "--untracked-files=no", "--no-renames")
}

// MergeBase finds the newest commit that two refs have in common.
func (r *Repository) MergeBase(ctx context.Context, a, b string) (Commit, error) {
	args := []string{"merge-base"}
	for _, ref := range []string{a, b} {
		c, err := r.Resolve(ctx, ref)
		if err != nil {
			return Commit{}, err
		}
		args = append(args, c.Hash)
	}
	hash, err := r.run(ctx, nil, args...)
	switch {
	case err != nil && r.Shallow:
		return Commit{}, fmt.Errorf("the commit that %s and %s have in common is missing; %s", a, b, Deepen)
	case err != nil:
		return Commit{}, fmt.Errorf("%s and %s have no commit in common; name a branch that this one was made from", a, b)
	}
	return r.Resolve(ctx, hash)
}

// Contains reports whether a commit is known, and is the other or one of its ancestors. Both are hashes.
func (r *Repository) Contains(ctx context.Context, descendant, commit string) bool {
	_, err := r.run(ctx, nil, "merge-base", "--is-ancestor", "--end-of-options", commit, descendant)
	return err == nil
}

// Line lists a commit and its first parents, oldest first: the states that its branch has been in.
func (r *Repository) Line(ctx context.Context, tip Commit) ([]Commit, error) {
	return r.log(ctx, "--first-parent", "--reverse", tip.Hash)
}

// Path lists commits from one to its descendant, each a parent of the next. It takes first parents where it can.
func (r *Repository) Path(ctx context.Context, from, to Commit) ([]Commit, error) {
	between, err := r.log(ctx, "--ancestry-path", from.Hash+".."+to.Hash)
	if err != nil {
		return nil, err
	}
	byHash := map[string]Commit{from.Hash: from}
	for _, c := range between {
		byHash[c.Hash] = c
	}
	path := []Commit{to}
	for at := to; at.Hash != from.Hash; path = append(path, at) {
		i := slices.IndexFunc(at.Parents, func(parent string) bool { return byHash[parent].Hash != "" })
		if i < 0 && r.Shallow {
			return nil, fmt.Errorf("no commits lead from %s to %s; %s", from.Short(), to.Short(), Deepen)
		} else if i < 0 {
			return nil, fmt.Errorf("%s is not an ancestor of %s; give the older commit first", from.Short(), to.Short())
		}
		at = byHash[at.Parents[i]]
	}
	slices.Reverse(path)
	return path, nil
}

// Ranks numbers the given commits and their ancestors so that each comes after its parents.
func (r *Repository) Ranks(ctx context.Context, hashes []string) (map[string]int, error) {
	commits, err := r.log(ctx, append([]string{"--topo-order", "--reverse", "--end-of-options"}, hashes...)...)
	ranks := map[string]int{}
	for i, c := range commits {
		ranks[c.Hash] = i
	}
	return ranks, err
}
