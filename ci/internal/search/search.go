// Package search looks in a line of commits for the one that made a figure
// worse, on measurements that are noisy. Package bisect gives [Search] its [Measurer].
package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/stats"
)

// Measurer builds and measures commits, which are numbered from the good end.
type Measurer interface {
	// Build returns a name for what a commit builds to. Commits with the same name are not compared.
	Build(ctx context.Context, commit int) (string, error)
	// Measure takes fresh rounds of two commits, or of one between the two ends. For each
	// commit but the first it returns how much worse than the one before it was in each round,
	// on a scale where changes add up. take counts the calls for these commits from 1.
	Measure(ctx context.Context, commits []int, take int) ([][]float64, error)
}

// ErrSkip is a [Measurer]'s error for a commit between the ends that does not build or run.
var ErrSkip = errors.New("the commit is skipped")

// Outcome is how a search ended.
type Outcome string

// The outcomes.
const (
	// Found means that one commit has most of the slowdown, against its parent.
	Found Outcome = "found"
	// Spread means that several commits share it.
	Spread Outcome = "spread"
	// Hidden means that it lies among commits that were skipped.
	Hidden Outcome = "skipped"
	// Unsure means that noise or the time limit kept the range from being narrowed.
	Unsure Outcome = "unsure"
	// Same means that the bad end could not be shown to be worse.
	Same Outcome = "same"
)

// Result places the slowdown after the commit Before, and no later than Last.
type Result struct {
	Outcome      Outcome
	Before, Last int
	// Change is that from Before to Last, and Total that between the ends. Either is nil if it was not measured.
	Change, Total *stats.Student
}

const (
	// A turn of the search is taken at the level turnAlpha, since the answer is confirmed at confirmAlpha.
	turnAlpha, confirmAlpha = 0.05, 0.01
	// mostTakes is how often the same commits are measured before their mean has to do.
	mostTakes = 4
	// mostOf is the share of the slowdown that makes one commit the answer.
	mostOf = 2.0 / 3
	// tail is the share that the range of a spread slowdown may leave out at each end.
	tail = 0.1
)

// Settings adapt a search to what is known of the slowdown.
type Settings struct {
	// Trim is the share of the rounds at each extreme that means leave out.
	Trim float64
	// Least is the difference up to which the ends count as the [Same].
	Least float64
}

type searcher struct {
	Measurer
	Settings
	last    int
	names   map[int]string
	skipped map[int]bool
	// trials are by the names of their builds.
	trials map[string]*trial
	// leastTakes is raised for a second search.
	leastTakes int
	// known is the narrowest range so far.
	known Result
}

// trial is the rounds so far of some builds side by side.
type trial struct {
	commits []int
	// gaps has the rounds of each commit against the one before.
	gaps  [2][]float64
	takes int
	trim  float64
}

// mean is that of the first gap.
func (t *trial) mean() *stats.Student {
	return new(stats.Trimmed(t.gaps[0], t.trim))
}

// excess is how far the middle one of three commits is beyond a share of the way from the first to the last.
func (t *trial) excess(share float64) stats.Student {
	excesses := make([]float64, len(t.gaps[0]))
	for i := range excesses {
		excesses[i] = (1-share)*t.gaps[0][i] - share*t.gaps[1][i]
	}
	return stats.Trimmed(excesses, t.trim)
}

// Search looks among commits, of which the first is good and the last bad. With
// an error it returns the narrowest range that it had reached, as [Unsure].
func Search(ctx context.Context, commits int, m Measurer, settings Settings) (Result, error) {
	s := &searcher{Measurer: m, Settings: settings, last: commits - 1, names: map[int]string{}, skipped: map[int]bool{}, trials: map[string]*trial{}, leastTakes: 1}
	s.known = Result{Outcome: Unsure, Last: s.last}
	r, err := s.run(ctx)
	if err != nil {
		return s.known, err
	}
	return r, nil
}

func (s *searcher) run(ctx context.Context) (r Result, err error) {
	total, worse, err := s.confirm(ctx, 0, s.last, s.Least)
	if err != nil {
		return r, err
	}
	s.known.Total = total.mean()
	if !worse {
		return Result{Outcome: Same, Last: s.last, Total: total.mean()}, nil
	}
	for ; s.leastTakes <= 2; s.leastTakes++ {
		if r.Before, r.Last, err = s.cross(ctx, 0.5); err != nil {
			return r, err
		}
		step, holds, err := s.holdsMost(ctx, r.Before, r.Last, total)
		r.Change = step.mean()
		r.Total = total.mean()
		r.Outcome = Found
		if r.Last > r.Before+1 {
			r.Outcome = Hidden
		}
		if holds || err != nil {
			return r, err
		}
		if s.between() {
			break // Otherwise noise may have misled the search, which is worth a second one.
		}
	}
	s.leastTakes = 1
	s.known.Before = 0
	s.known.Last = s.last
	return s.widen(ctx, r, total)
}

// widen finds the range of a slowdown that no one commit has most of.
func (s *searcher) widen(ctx context.Context, r Result, total *trial) (Result, error) {
	before, _, err := s.cross(ctx, tail)
	if err != nil {
		return r, err
	}
	_, last, err := s.cross(ctx, 1-tail)
	if err != nil {
		return r, err
	}
	if r.Before, err = s.extend(ctx, min(r.Before, before), -1, total); err != nil {
		return r, err
	}
	if r.Last, err = s.extend(ctx, max(r.Last, last), 1, total); err != nil {
		return r, err
	}
	whole, holds, err := s.holdsMost(ctx, r.Before, r.Last, total)
	r.Outcome = Unsure
	switch {
	case !holds:
		r.Before = 0
		r.Last = s.last
		whole = total
	case s.between():
		r.Outcome = Spread
	}
	r.Change = whole.mean()
	r.Total = total.mean()
	return r, err
}

// extend moves one end of a range outwards for as long as the next commit adds to the slowdown.
func (s *searcher) extend(ctx context.Context, end, direction int, total *trial) (int, error) {
	for next := end + direction; next >= 0 && next <= s.last; next += direction {
		if s.skipped[next] {
			continue
		}
		p, err := s.trial(ctx, min(end, next), max(end, next))
		if errors.Is(err, ErrSkip) {
			continue
		}
		if err != nil || sign(*p.mean(), turnAlpha) <= 0 || p.mean().Center < tail/4*total.mean().Center {
			return end, err
		}
		end = next
	}
	return end, nil
}

// cross bisects for the two neighbours, skipped commits aside, between which a share of the slowdown is reached.
func (s *searcher) cross(ctx context.Context, share float64) (before, last int, err error) {
	last = s.last
	for {
		var candidates []int
		for c := before + 1; c < last; c++ {
			if !s.skipped[c] {
				candidates = append(candidates, c)
			}
		}
		if len(candidates) == 0 {
			return before, last, nil
		}
		c := candidates[len(candidates)/2]
		reached, err := s.reached(ctx, c, share)
		switch {
		case errors.Is(err, ErrSkip):
			s.skipped[c] = true
		case err != nil:
			return before, last, err
		case reached:
			last = c
		default:
			before = c
		}
		if share == 0.5 {
			s.known.Before = before
			s.known.Last = last
		}
	}
}

// reached pairs a commit with both ends, and reports whether it has more than a share of the slowdown.
func (s *searcher) reached(ctx context.Context, commit int, share float64) (bool, error) {
	name, err := s.name(ctx, commit)
	if err != nil || name == s.names[0] || name == s.names[s.last] {
		return name == s.names[s.last], err
	}
	t, err := s.trial(ctx, 0, commit, s.last)
	if err == nil {
		err = s.settle(ctx, func() bool { return sign(t.excess(share), turnAlpha) != 0 }, t)
	}
	return t.excess(share).Center > 0, err
}

// confirm reports whether head is surely worse than base, and by more than least.
func (s *searcher) confirm(ctx context.Context, base, head int, least float64) (t *trial, worse bool, err error) {
	sure := func() bool {
		lo, hi := t.mean().Bounds(confirmAlpha)
		worse = lo > 0 && t.mean().Center > least
		return worse || hi < least
	}
	if t, err = s.trial(ctx, base, head); err == nil {
		err = s.settle(ctx, sure, t)
	}
	return t, sure() && worse, err
}

// holdsMost reports whether head is worse than base, by most of the total.
func (s *searcher) holdsMost(ctx context.Context, base, head int, total *trial) (p *trial, holds bool, err error) {
	p, worse, err := s.confirm(ctx, base, head, 0)
	if err != nil || !worse || p == total {
		return p, worse, err
	}
	excess := func() stats.Student { return p.mean().Minus(mostOf, *total.mean()) }
	err = s.settle(ctx, func() bool { return sign(excess(), turnAlpha) != 0 }, p, total)
	return p, excess().Center > 0 && sign(*p.mean(), confirmAlpha) > 0, err
}

// between reports whether some commit is surely worse than the good end, and surely better than the bad one.
func (s *searcher) between() bool {
	for _, t := range s.trials {
		if len(t.commits) == 3 && sign(t.excess(tail), confirmAlpha) > 0 && sign(t.excess(1-tail), confirmAlpha) < 0 {
			return true
		}
	}
	return false
}

func (s *searcher) name(ctx context.Context, commit int) (name string, err error) {
	name, built := s.names[commit]
	if !built {
		if name, err = s.Build(ctx, commit); err == nil {
			s.names[commit] = name
		}
	}
	return name, err
}

// trial returns the rounds of some commits, having taken the first if need be. It is never nil.
func (s *searcher) trial(ctx context.Context, commits ...int) (t *trial, err error) {
	t = &trial{commits: commits, trim: s.Trim}
	names := make([]string, len(commits))
	for i, commit := range commits {
		if names[i], err = s.name(ctx, commit); err != nil {
			return t, err
		}
	}
	if names[0] == names[1] {
		const enoughForAnInterval = 6
		t.gaps[0] = make([]float64, enoughForAnInterval)
		t.takes = math.MaxInt
		return t, nil
	}
	key := strings.Join(names, " ")
	if s.trials[key] == nil {
		s.trials[key] = t
	}
	return s.trials[key], s.settle(ctx, func() bool { return true }, s.trials[key])
}

// settle measures trials again until sure says so, or they have had all their takes.
func (s *searcher) settle(ctx context.Context, sure func() bool, trials ...*trial) error {
	for {
		t := slices.MinFunc(trials, func(a, b *trial) int { return cmp.Compare(a.takes, b.takes) })
		if t.takes >= s.leastTakes && (t.takes >= mostTakes+s.leastTakes-1 || sure()) {
			return nil
		}
		gaps, err := s.Measure(ctx, t.commits, t.takes+1)
		if err != nil {
			return err
		}
		for i, rounds := range gaps {
			t.gaps[i] = append(t.gaps[i], rounds...)
		}
		t.takes++
	}
}

// sign is 1 if a mean is significantly above 0, -1 if below, and else 0.
func sign(m stats.Student, alpha float64) int {
	switch lo, hi := m.Bounds(alpha); {
	case lo > 0:
		return 1
	case hi < 0:
		return -1
	}
	return 0
}
