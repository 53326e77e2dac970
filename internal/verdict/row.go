package verdict

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Status is what became of a row.
type Status string

// The statuses, worst first.
const (
	// Regressed is significantly worse, by more than the threshold.
	Regressed Status = "regressed"
	// OverBudget breaks a budget of the policy, whatever the base did.
	OverBudget Status = "over budget"
	// Drifted is, with the history that the gate was given, significantly worse than its accepted level, by more than the threshold.
	Drifted Status = "drifted"
	// Vanished is only in the base.
	Vanished Status = "vanished"
	// Inconclusive could not have shown a regression.
	Inconclusive Status = "inconclusive"
	// Improved is significantly better, by more than the threshold.
	Improved Status = "improved"
	// Unchanged shows no change that is both significant and above the threshold.
	Unchanged Status = "unchanged"
	// Added is only in the head.
	Added Status = "added"
	// Removed is only in the base, as the policy allows.
	Removed Status = "removed"
)

var statuses = []Status{Regressed, OverBudget, Drifted, Vanished, Inconclusive, Improved, Unchanged, Added, Removed}

// WorseThan reports whether s comes before the other among the statuses.
func (s Status) WorseThan(other Status) bool {
	return slices.Index(statuses, s) < slices.Index(statuses, other)
}

// Row is one benchmark in one unit, base against head.
type Row struct {
	results.Row
	// Origin tells the row in other results, where it may have another name.
	Origin results.Origin
	// Reference, if set, is an arm: Base and Head are then overheads over it, not values in Unit.
	Reference string
	Status    Status
	// Judged is false for a row that only informs, whatever its Status.
	Judged bool
	// Base and Head have N = 0 on a side that lacks the row. Change, P and
	// Detectable then mean nothing.
	Base, Head stats.Estimate
	// Mean is set if Base and Head are made of the rounds' means, and not of their medians.
	// BaseMedian and HeadMedian have the medians either way.
	Mean                   bool
	BaseMedian, HeadMedian float64
	// Exact is set if the row has no noise, and so no test.
	Exact bool
	// Change is Head / Base - 1, and infinite for a change from 0.
	Change float64
	// Interval has the 95% bounds that the row's test gives the change. They are infinite if the samples are too few.
	Interval [2]float64
	// HigherIsBetter says whether a positive Change is an improvement.
	HigherIsBetter bool
	// P is the two-sided p-value, before the correction for the number of rows.
	P float64
	// Threshold is the fraction by which the row may get worse.
	Threshold float64
	// Detectable is the smallest change for the worse, as a fraction, that would
	// have counted as a regression. It is infinite if none would have.
	Detectable float64
	// DetectableSize stands in for it, in the row's unit, where the base is 0 for a metric that wavers around that.
	DetectableSize float64
	// Note explains the Status and what would settle it. It may be empty.
	Note string
}

// AddNote appends a clause to the note.
func (r *Row) AddNote(note string) {
	if r.Note != "" {
		r.Note += "; "
	}
	r.Note += note
}

// Compared reports whether both sides have the row.
func (r Row) Compared() bool { return r.Base.N > 0 && r.Head.N > 0 }

// Worsening is Change with the sign that makes more worse.
func (r Row) Worsening() float64 {
	if r.HigherIsBetter {
		return -r.Change
	}
	return r.Change
}

// Code is the exit code that the row alone would give.
func (r Row) Code() exit.Code {
	switch {
	case !r.Judged:
		return exit.OK
	case r.Status == Regressed, r.Status == OverBudget, r.Status == Drifted, r.Status == Vanished:
		return exit.Failed
	case r.Status == Inconclusive:
		return exit.Inconclusive
	}
	return exit.OK
}

// SortWorstFirst puts the judged rows before those that inform, and each by status and then by change.
func SortWorstFirst(rows []Row) {
	rank := func(r Row) int {
		rank := slices.Index(statuses, r.Status)
		if !r.Judged {
			rank += len(statuses)
		}
		return rank
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Worsening(), a.Worsening()))
	})
}
