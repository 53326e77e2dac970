package report

import (
	"context"
	"slices"

	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/results"
)

// order puts result folders oldest first. If all record a commit, it goes by the
// commit graph, or without the repository by the commits' dates, and else by
// when they were started. With a plain file among them, it changes nothing.
func order(ctx context.Context, all []*results.Result) {
	if len(all) < 2 || slices.ContainsFunc(all, func(r *results.Result) bool { return len(r.Folders) == 0 }) {
		return
	}
	run := func(r *results.Result) *results.Run { return r.Folders[0].Run }
	slices.SortStableFunc(all, func(a, b *results.Result) int { return run(a).Started.Compare(run(b).Started) })
	var hashes []string
	for _, r := range all {
		if run(r).Source == nil {
			return
		}
		hashes = append(hashes, run(r).Source.Hash)
	}
	slices.SortStableFunc(all, func(a, b *results.Result) int { return run(a).Source.Time.Compare(run(b).Source.Time) })
	if repository, err := git.Open(ctx, "."); err == nil {
		if ranks, err := repository.Ranks(ctx, hashes); err == nil {
			slices.SortStableFunc(all, func(a, b *results.Result) int { return ranks[run(a).Source.Hash] - ranks[run(b).Source.Hash] })
		}
	}
}
