package history

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// alpha bounds the chance that a history in which nothing changed reports a change. The series share it.
const alpha = 0.05

// Entry is a commit with the figures of each of its runs. It may have none.
type Entry struct {
	results.Commit
	Runs [][]Figure
}

// History is every series over some commits, with what changed. Its places are indexes of Commits.
type History struct {
	// Commits are oldest first, and include those between that were not measured.
	Commits []results.Commit
	Runs    int
	Series  []*Series
	// Changes are ranked: whole benchmarks before their extension points, then worse before better, and then by size.
	Changes []Change
	// Unconfirmed has the series whose first or latest runs are off their level, but are too few to be a step. They have no intervals.
	Unconfirmed []Change
	// Breaks are oldest first.
	Breaks []Break
	// Damaged names the files that could not be read, and Warnings what else is left out or uncertain.
	Damaged, Warnings []string
	// Renamings say where a benchmark may have got another name.
	Renamings []string
}

// Change is a step or a drift in one series.
type Change struct {
	Series *Series
	// First is the first measured commit that shows the change, and Last the first at the new level. They differ for a drift.
	First, Last int
	// The commit behind a step is, with 95% confidence, one from Earliest to Latest. For a drift they are its ends.
	Earliest, Latest int
	Before, After    float64
	// Size is After ÷ Before - 1 with its 95% interval, and infinite for a change from 0.
	Size stats.Estimate
	// Unconfirmed is set for a step that too few runs show.
	Unconfirmed bool
	// Accepted is the first acceptance that covers the change, or nil.
	Accepted *Acceptance
}

// IsDrift tells a drift from a step.
func (c Change) IsDrift() bool { return c.First != c.Last }

// Worse reports whether the change is for the worse.
func (c Change) Worse() bool { return (c.After > c.Before) != c.Series.HigherIsBetter }

// Acceptance says that the level at a commit is intended.
type Acceptance struct {
	results.Commit
	// At is the first place that contains the commit. It may lie before or after all.
	At int
	// AtTip is set if no earlier commit than the tip of the branch contains it.
	AtTip  bool
	Reason string
}

// Break is a change of machine, cores, compiler, workload or method, across which figures are not compared.
type Break struct {
	At       int
	From, To Setting
	// Series counts those that it divides.
	Series int
}

// Analyze follows every series through entries, which are oldest first.
func Analyze(entries []Entry) *History {
	h := &History{}
	index := map[Key]*Series{}
	for at, e := range withSteadyNames(entries) {
		h.Commits = append(h.Commits, e.Commit)
		h.Runs += len(e.Runs)
		for _, figures := range e.Runs {
			for _, f := range figures {
				s := index[f.Key]
				if s == nil {
					s = &Series{Key: f.Key, Row: f.row(), Metric: results.MetricOf(f.row())}
					index[f.Key] = s
					h.Series = append(h.Series, s)
				}
				s.add(at, f)
			}
		}
	}
	for _, s := range h.Series {
		h.Changes = append(h.Changes, s.analyze(alpha/float64(len(h.Series)))...)
		h.Unconfirmed = append(h.Unconfirmed, s.unconfirmed()...)
	}
	rank(h.Changes)
	rank(h.Unconfirmed)
	h.findBreaks()
	return h
}

func rank(changes []Change) {
	class := func(c Change) (class int) {
		if c.Series.Row.Point != "" {
			class += 2
		}
		if !c.Worse() {
			class++
		}
		return class
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(class(a)-class(b), cmp.Compare(math.Abs(b.Size.Center), math.Abs(a.Size.Center)))
	})
}

func (h *History) findBreaks() {
	index := map[Break]int{}
	for _, s := range h.Series {
		for i, p := range s.Points {
			if !s.BreaksAt(i) {
				continue
			}
			b := Break{At: p.At, From: s.Points[i-1].Setting, To: p.Setting}
			// Only what differs is kept, so that one new machine is one break.
			clearIfEqual(&b.From.Machine, &b.To.Machine)
			clearIfEqual(&b.From.Cores, &b.To.Cores)
			clearIfEqual(&b.From.Compilers, &b.To.Compilers)
			clearIfEqual(&b.From.Workload, &b.To.Workload)
			clearIfEqual(&b.From.Method, &b.To.Method)
			if _, ok := index[b]; !ok {
				index[b] = len(h.Breaks)
				h.Breaks = append(h.Breaks, b)
			}
			h.Breaks[index[b]].Series++
		}
	}
	slices.SortStableFunc(h.Breaks, func(a, b Break) int { return a.At - b.At })
}

func clearIfEqual[T comparable](a, b *T) {
	var zero T
	if *a == *b {
		*a = zero
		*b = zero
	}
}

// Find returns the series of a row that was measured last, or nil. origin, unless it is zero, finds it under another name too.
func (h *History) Find(row results.Row, origin results.Origin) (found *Series) {
	for _, s := range h.Series {
		same := s.Row == row || s.Unit == row.Unit && s.origin == origin
		if same && (found == nil || s.Latest().At > found.Latest().At) {
			found = s
		}
	}
	return found
}

// Changed reports whether a series has a step or a drift after a place.
func (h *History) Changed(s *Series, since int) bool {
	return slices.ContainsFunc(h.Changes, func(c Change) bool { return c.Series == s && c.Last > since })
}
