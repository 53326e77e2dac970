package ci

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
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

// Row is one benchmark in one unit, base against head.
type Row struct {
	Name results.Name
	Unit string
	// Reference, if set, is an arm: Base and Head are then overheads over it, not values in Unit.
	Reference string
	Status    Status
	// Judged is false for a row that only informs, whatever its Status.
	Judged bool
	// Base and Head have N = 0 on a side that lacks the row. Change, P and
	// Detectable then mean nothing.
	Base, Head results.Estimate
	// Mean is set if Base and Head are the means of the rounds, and not their medians.
	Mean bool
	// Change is Head / Base - 1, and infinite for a change from 0. For the medians
	// of two guests that [Gate.Run] measured, it comes from the rounds' own changes.
	Change float64
	// HigherIsBetter says whether a positive Change is an improvement.
	HigherIsBetter bool
	// P is the two-sided p-value, before the correction for the number of rows.
	P float64
	// Threshold is the fraction by which the row may get worse.
	Threshold float64
	// Detectable is the smallest change for the worse, as a fraction, that would
	// have counted as a regression. It is infinite if none would have.
	Detectable float64
	// Note explains the Status and what would settle it. It may be empty.
	Note string

	// medians are those of base and head, if Mean is set.
	medians [2]float64
	// detectableBytes stands in for Detectable where a guest's memory did not grow in the base.
	detectableBytes float64
}

func (r Row) compared() bool { return r.Base.N > 0 && r.Head.N > 0 }

// worsening is Change with the sign that makes more worse.
func (r Row) worsening() float64 {
	if r.HigherIsBetter {
		return -r.Change
	}
	return r.Change
}

// code is the exit code that the row alone would give.
func (r Row) code() exit.Code {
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

func sortWorstFirst(rows []Row) {
	rank := func(r Row) int {
		rank := slices.Index(statuses, r.Status)
		if !r.Judged {
			rank += len(statuses)
		}
		return rank
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.worsening(), a.worsening()))
	})
}

// Verdict is the gate's answer.
type Verdict struct {
	// Base and Head say what was compared.
	Base, Head string
	// Command, if set, is the command line that reproduces the verdict.
	Command []string
	// Identical is set if both sides were built to the same bytes, so that they passed without being measured.
	Identical bool
	// Rows are worst first, the judged before those that inform.
	Rows []Row
	// Failures are measurements that failed or could not be read. Any fails the gate.
	Failures []string
	// Unmeasured says what the gate had no time for. Any keeps it from passing.
	Unmeasured []string
	// Warnings do not change the outcome. They include what the measurement could not see.
	Warnings []string
	// Grown lists, where rows regressed and both sides have profiles, the functions that cost more.
	Grown []Growth

	// paired is set if the two sides were measured in the same rounds.
	paired bool
}

// ExitCode is 1 for a regression, a drift, a broken budget, a vanished benchmark or a
// failure; else 3 if a regression could have gone unseen; else 0.
func (v *Verdict) ExitCode() int {
	has := func(code exit.Code) bool {
		return slices.ContainsFunc(v.Rows, func(r Row) bool { return r.code() == code })
	}
	switch {
	case len(v.Failures) > 0 || has(exit.Failed):
		return int(exit.Failed)
	case has(exit.Inconclusive) || v.judgedNothing() || len(v.Unmeasured) > 0:
		return int(exit.Inconclusive)
	}
	return int(exit.OK)
}

const nothingJudged = "no row was judged; measure the same benchmarks of the cycle or scheduler tier on both sides, or give a --policy that judges these rows"

func (v *Verdict) judgedNothing() bool {
	return !v.Identical && len(v.Failures) == 0 && !slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Judged })
}

func (v *Verdict) outcome() string {
	switch exit.Code(v.ExitCode()) {
	case exit.OK:
		return "pass"
	case exit.Inconclusive:
		return "inconclusive"
	}
	return "fail"
}

// Summary is the verdict in one line, such as "FAIL: 1 regressed, 5 unchanged; 3 not judged".
func (v *Verdict) Summary() string {
	counts, informing := map[Status]int{}, 0
	for _, r := range v.Rows {
		if r.Judged {
			counts[r.Status]++
		} else {
			informing++
		}
	}
	var parts []string
	if v.Identical {
		parts = append(parts, "both sides build to the same bytes, so nothing was measured")
	}
	if len(v.Failures) > 0 {
		parts = append(parts, "a measurement failed")
	}
	for _, status := range statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(v.Unmeasured) > 0 {
		parts = append(parts, "not everything was measured")
	}
	text := strings.Join(parts, ", ")
	if v.judgedNothing() {
		text = nothingJudged
	} else if informing > 0 {
		text += fmt.Sprintf("; %d not judged", informing)
	}
	return strings.ToUpper(v.outcome()) + ": " + text
}
