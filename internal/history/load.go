package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/results"
)

// Load reads the store and analyses the branch that ends at a ref of the
// repository around the working directory. An empty ref is HEAD.
//
// Only first parents count. A commit of a merged branch lacks what its target
// gained meanwhile, and would look like a change and its undoing.
func (s Store) Load(ctx context.Context, ref string) (*History, error) {
	runs, accepted, damaged, err := s.read()
	if err != nil {
		return nil, err
	}
	b, err := openBranch(ctx, ref, runs)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(b.commits))
	for i, c := range b.commits {
		entries[i].Commit = c
	}
	slices.SortStableFunc(runs, func(a, b *run) int { return a.Started.Compare(b.Started) })
	var elsewhere []*run
	for _, r := range runs {
		if at, ok := b.places[r.Hash]; ok {
			entries[at].Runs = append(entries[at].Runs, r.Figures)
		} else {
			elsewhere = append(elsewhere, r)
		}
	}
	if len(elsewhere) > 0 {
		b.warn("%d of the %d runs are left out, such as that of %s: their commits are not %s or its first parents",
			len(elsewhere), len(runs), elsewhere[0].Short(), b.name)
	}
	first := max(0, slices.IndexFunc(entries, func(e Entry) bool { return e.Runs != nil }))
	for entries = entries[first:]; len(entries) > 0 && entries[len(entries)-1].Runs == nil; {
		entries = entries[:len(entries)-1]
	}

	h := Analyze(entries)
	for _, a := range accepted {
		if at, ok := b.place(ctx, a.Commit); ok {
			h.accept(a, &Acceptance{Commit: a.Commit, At: at - first, AtTip: b.repository != nil && at >= len(b.commits)-1, Reason: a.Reason})
		} else {
			b.warn("the acceptance of %s does not count: that commit is not on %s; if it was squashed or rebased, accept the new one", a.Short(), b.name)
		}
	}
	h.Damaged = damaged
	h.Warnings = b.warnings
	h.Renamings = h.renamings()
	return h, nil
}

// branch is the commits that a history is about, oldest first.
type branch struct {
	name    string
	commits []results.Commit
	places  map[string]int
	// repository is nil if the commits are in the order of their dates.
	repository *git.Repository
	warnings   []string
}

func (b *branch) warn(format string, args ...any) {
	b.warnings = append(b.warnings, fmt.Sprintf(format, args...))
}

func (b *branch) add(c results.Commit) {
	if _, ok := b.places[c.Hash]; !ok {
		b.places[c.Hash] = len(b.commits)
		b.commits = append(b.commits, c)
	}
}

// openBranch falls back on the commits' dates where there is no graph to go by, unless a ref was asked for.
func openBranch(ctx context.Context, ref string, runs []*run) (*branch, error) {
	b := &branch{name: cmp.Or(ref, "HEAD"), places: map[string]int{}}
	err := b.follow(ctx)
	if err != nil && ref != "" {
		return nil, err
	}
	known := func(r *run) bool { _, ok := b.places[r.Hash]; return ok }
	var why string
	switch {
	case err != nil:
		why = "the working directory is in no git repository with commits"
	case b.repository.Shallow && slices.ContainsFunc(runs, func(r *run) bool { return !known(r) && !r.Time.After(b.commits[0].Time) }):
		why = git.Deepen
	case ref == "" && len(runs) > 0 && !slices.ContainsFunc(runs, known):
		why = "none of them is HEAD or one of its first parents"
	default:
		return b, nil
	}
	b = &branch{name: b.name, places: map[string]int{}}
	b.warn("the commits are in the order of their dates, which need not be that of the commit graph: %s", why)
	for _, r := range slices.SortedStableFunc(slices.Values(runs), func(a, b *run) int { return cmp.Or(a.Time.Compare(b.Time), a.Started.Compare(b.Started)) }) {
		b.add(r.Commit)
	}
	return b, nil
}

func (b *branch) follow(ctx context.Context) (err error) {
	if b.repository, err = git.Open(ctx, "."); err != nil {
		return err
	}
	tip, err := b.repository.Resolve(ctx, b.name)
	if err != nil {
		return err
	}
	line, err := b.repository.Line(ctx, tip)
	for _, c := range line {
		b.add(c.Commit)
	}
	return err
}

// place finds the first commit of the branch that contains a commit. One that
// only HEAD has, as a pull request's own, comes after all.
func (b *branch) place(ctx context.Context, c results.Commit) (at int, ok bool) {
	if at, ok := b.places[c.Hash]; ok {
		return at, true
	}
	if b.repository == nil {
		return sort.Search(len(b.commits), func(i int) bool { return !b.commits[i].Time.Before(c.Time) }), true
	}
	at = sort.Search(len(b.commits), func(i int) bool { return b.repository.Contains(ctx, b.commits[i].Hash, c.Hash) })
	return at, at < len(b.commits) || b.repository.Contains(ctx, "HEAD", c.Hash)
}

func (a *acceptance) matches(k Key) bool { return a.filter.Matches(k.row(), "") }

// accept applies a stored acceptance, which takes effect as the other says.
func (h *History) accept(a *acceptance, accepted *Acceptance) {
	at := accepted.At
	for _, s := range h.Series {
		if a.matches(s.Key) && (s.Accepted == nil || s.Accepted.At < at) {
			s.Accepted = accepted
		}
	}
	for i, c := range h.Changes {
		if c.Earliest <= at && a.matches(c.Series.Key) && (c.Accepted == nil || at < c.Accepted.At) {
			h.Changes[i].Accepted = accepted
		}
	}
}
