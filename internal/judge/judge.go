// Package judge decides whether one result is worse than another, row by row.
//
// [Judge] does all of it for two results that exist. A gate that measures calls the steps itself, since it
// goes back for more samples: [Match] pairs the rows, [Decide] gives each its status, [Explain]
// names the functions that grew, and [Past.Judge] holds the rows against a history.
package judge

import (
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Alpha is the two-sided level that the rows share. Half of the false findings
// are improvements, so about 2% of identical pairs have a row significantly
// worse, and the threshold lets some of those pass.
const Alpha = 0.04

// Judge compares head with base. It is an error only if the two disagree on the direction of a unit.
func Judge(base, head *results.Result, p *policy.Policy) (*verdict.Verdict, error) {
	v, pairs, err := Match(base, head, p, Conditions{Paired: measuredTogether(base, head)})
	if err != nil {
		return nil, err
	}
	Decide(pairs, Design{Level: Alpha, Paired: v.Paired})
	v.Rows = Rows(pairs)
	v.Warnings = append(v.Warnings, Unseen(head, pairs)...)
	Explain(v, base, head)
	return v, nil
}

// measuredTogether reports whether two results are those that one gate kept of two guests.
func measuredTogether(base, head *results.Result) bool {
	if len(base.Folders) != 1 || len(head.Folders) != 1 {
		return false
	}
	id := base.Folders[0].Run.PairID
	return id != "" && id == head.Folders[0].Run.PairID
}

// Rows returns the pairs' rows, worst first.
func Rows(pairs []*Pair) []verdict.Row {
	rows := make([]verdict.Row, len(pairs))
	for i, p := range pairs {
		rows[i] = p.Row
	}
	verdict.SortWorstFirst(rows)
	return rows
}

// Design says how the samples were taken, and how sure a finding must be.
type Design struct {
	// Level is shared by the judged rows, and again by the others.
	Level float64
	// Paired is set if the two sides were measured in the same rounds.
	Paired bool
	// Screening is set for a first pass, which only picks the rows to measure again.
	Screening bool
	// Measuring is set if the caller takes more samples by itself, so that notes need not say how to.
	Measuring bool
}

// Decide gives every pair its status.
func Decide(pairs []*Pair, design Design) {
	var judged, informing []*rowTest
	for _, p := range pairs {
		switch t := p.measure(design); {
		case t == nil:
		case p.Judged:
			judged = append(judged, t)
		default:
			informing = append(informing, t)
		}
	}
	conclude(judged, design.Level)
	conclude(informing, design.Level)
	for _, p := range pairs {
		p.noteAssumedDirection()
		p.checkBudgets()
		p.checkLostSamples()
	}
}

// conclude sets the status of tests that share a level. A row whose samples are all equal
// cannot raise a false alarm, so it takes no share of that (Tarone, 1990).
func conclude(tests []*rowTest, level float64) {
	var ps []float64
	for _, t := range tests {
		if t.varies {
			ps = append(ps, t.P)
		}
	}
	significant, _ := stats.Holm(ps, level)
	for _, t := range tests {
		if t.varies {
			t.conclude(significant[0], len(ps))
			significant = significant[1:]
		} else {
			t.conclude(t.exact, len(ps)+1)
		}
	}
}
