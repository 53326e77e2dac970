package judge

import (
	"context"
	"errors"
	"fmt"
	"github.com/schedbench/schedbench/internal/history"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Past is the history that a gate holds its rows against. A nil one does nothing.
type Past struct {
	history *history.History
	store   string
	// base and head are the figures of two results that the gate was given. Its own measurements are too brief to stand beside a history's.
	base, head []history.Figure
}

// LoadPast reads the store as far as the commit tip, or HEAD if that is empty. For no store it returns nil.
func LoadPast(ctx context.Context, store, tip string) (*Past, error) {
	if store == "" {
		return nil, nil
	}
	h, err := history.Store(store).Load(ctx, tip)
	if err == nil && len(h.Damaged) > 0 {
		err = errors.New(h.Damaged[0]) // It could be the run that shows the accepted level.
	}
	if err != nil {
		return nil, fmt.Errorf("--history: %w", err)
	}
	return &Past{history: h, store: store}, nil
}

// SetResults tells of two sides that are results like those that the history was made from.
func (p *Past) SetResults(base, head *results.Result) {
	if p != nil {
		p.base = history.Figures(base)
		p.head = history.Figures(head)
	}
}

// rowDrift is how far a row has moved since its accepted level.
type rowDrift struct {
	history.Drift
	row *verdict.Row
	// higherIsBetter is the direction of the history's series.
	higherIsBetter bool
}

func (d rowDrift) worsening() float64 {
	if d.higherIsBetter {
		return -d.Change
	}
	return d.Change
}

// Judge fails the rows that have drifted past their threshold, and warns of what the history cannot tell.
func (p *Past) Judge(v *verdict.Verdict) {
	if p == nil || len(v.Rows) == 0 {
		return
	}
	var drifts []rowDrift
	var noisy, unknown []string
	for i := range v.Rows {
		r := &v.Rows[i]
		if !r.Judged || !r.Compared() {
			continue
		}
		s := p.history.Find(r.Row)
		if s == nil {
			unknown = append(unknown, r.Title())
			continue
		}
		if noise, ok := s.Noise(); ok && noise > r.Threshold {
			noisy = append(noisy, fmt.Sprintf("%s (%s, against %s)", r.Title(), human.Fraction.Format(noise), human.Fraction.Format(r.Threshold)))
		}
		if d, ok := s.Drift(p.proposal(r, s)); ok {
			drifts = append(drifts, rowDrift{Drift: d, row: r, higherIsBetter: r.HigherIsBetter != inverted(r, s)})
		}
	}
	v.Warnings = slices.Concat(v.Warnings, p.failDrifted(drifts), p.history.Warnings)
	verdict.SortWorstFirst(v.Rows)
	if len(noisy) > 0 {
		v.Warnings = append(v.Warnings, "the history is noisier than the threshold for "+human.List(noisy)+"; measure for longer, or raise the threshold")
	}
	if len(unknown) > 0 {
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s has no history of %s, so drift there goes unseen", p.store, human.List(unknown)))
	}
}

// failDrifted sets the status of the rows whose drift is significant, and warns of the others that are beyond their threshold.
func (p *Past) failDrifted(drifts []rowDrift) (warnings []string) {
	var ps []float64
	for _, d := range drifts {
		ps = append(ps, d.P)
	}
	significant, _ := stats.Holm(ps, Alpha)
	for i, d := range drifts {
		r := d.row
		if d.worsening() <= r.Threshold+1e-9 || r.Status == verdict.Regressed || r.Status == verdict.OverBudget {
			continue
		}
		note := fmt.Sprintf("with this change it is %s from its accepted level, that of %s", human.Change(d.Change), p.history.Commits[d.Since].Short())
		if significant[i] {
			r.Status = verdict.Drifted
			r.Note = note + "; `schedbench history` shows where it moved, and `schedbench history accept` records that this is intended"
		} else {
			warnings = append(warnings, fmt.Sprintf("%s may have drifted: %s, but its history is too short or too noisy to be sure", r.Title(), note))
		}
	}
	return warnings
}

// proposal is the row's change, if the gate could tell it from noise.
func (p *Past) proposal(r *verdict.Row, s *history.Series) history.Proposal {
	find := func(figures []history.Figure) *history.Figure {
		if i := slices.IndexFunc(figures, func(f history.Figure) bool { return f.Key == s.Key }); i >= 0 {
			return &figures[i]
		}
		return nil
	}
	proposal := history.Proposal{Base: find(p.base), Head: find(p.head)}
	if r.P > Alpha || math.IsInf(r.Change, 0) {
		return proposal
	}
	proposal.Change = r.Change
	if inverted(r, s) {
		proposal.Change = 1/(1+r.Change) - 1
	}
	proposal.Error = math.Abs(r.Change) / stats.NormalMargin(r.P)
	return proposal
}

// inverted reports whether one of a row and its series is a rate, and the other its overhead, which is that of its inverse.
func inverted(r *verdict.Row, s *history.Series) bool {
	return r.HigherIsBetter != s.HigherIsBetter && (r.Reference == "") != (s.Reference == "")
}
