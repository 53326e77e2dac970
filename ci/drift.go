package ci

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/stats"

	"github.com/schedbench/schedbench/ci/internal/shift"
	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/perf/results"
)

// past is the history that a gate holds its rows against. A nil one does nothing.
type past struct {
	*history.History
	store string
	// base and head are the figures of two results that the gate was given. Its own measurements are too brief to stand beside a history's.
	base, head []history.Figure
}

// loadPast reads the store as far as the commit tip, or HEAD if that is empty.
func loadPast(ctx context.Context, store, tip string) (*past, error) {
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
	return &past{History: h, store: store}, nil
}

func (p *past) setResults(base, head *results.Result) {
	if p != nil {
		p.base, p.head = history.Figures(base), history.Figures(head)
	}
}

// judge fails the rows that have drifted past their threshold, and warns of what the history cannot tell.
func (p *past) judge(v *Verdict) {
	if p == nil || len(v.Rows) == 0 {
		return
	}
	var rows []*Row
	var drifts []history.Drift
	// moves has each drift with its direction.
	var moves []Row
	var ps []float64
	var noisy, unknown []string
	for i := range v.Rows {
		r := &v.Rows[i]
		if !r.Judged || !r.compared() {
			continue
		}
		s := p.Find(r.Name, r.Unit)
		if s == nil {
			unknown = append(unknown, r.title())
			continue
		}
		if noise, ok := s.Noise(); ok && noise > r.Threshold {
			noisy = append(noisy, fmt.Sprintf("%s (%s, against %s)", r.title(), percent(noise), percent(r.Threshold)))
		}
		if d, ok := s.Drift(p.proposal(r, s)); ok {
			rows, drifts, ps = append(rows, r), append(drifts, d), append(ps, d.P)
			moves = append(moves, Row{Change: d.Change, HigherIsBetter: r.HigherIsBetter != inverted(r, s)})
		}
	}
	for i, significant := range shift.Holm(ps, alpha) {
		r, d := rows[i], drifts[i]
		note := fmt.Sprintf("with this change it is %s from its accepted level, that of %s", signedPercent(d.Change), p.Commits[d.Since].Short())
		switch {
		case moves[i].worsening() <= r.Threshold+1e-9, r.Status == Regressed, r.Status == OverBudget:
		case significant:
			r.Status, r.Note = Drifted, note+"; `schedbench history` shows where it moved, and `schedbench history accept` records that this is intended"
		default:
			v.Warnings = append(v.Warnings, fmt.Sprintf("%s may have drifted: %s, but its history is too short or too noisy to be sure", r.title(), note))
		}
	}
	sortWorstFirst(v.Rows)
	v.Warnings = append(v.Warnings, p.Warnings...)
	if len(noisy) > 0 {
		v.Warnings = append(v.Warnings, "the history is noisier than the threshold for "+some(noisy)+"; measure for longer, or raise the threshold")
	}
	if len(unknown) > 0 {
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s has no history of %s, so drift there goes unseen", p.store, some(unknown)))
	}
}

// proposal is the row's change, if the gate could tell it from noise.
func (p *past) proposal(r *Row, s *history.Series) (proposal history.Proposal) {
	find := func(figures []history.Figure) *history.Figure {
		if i := slices.IndexFunc(figures, func(f history.Figure) bool { return f.Key == s.Key }); i >= 0 {
			return &figures[i]
		}
		return nil
	}
	proposal.Base, proposal.Head = find(p.base), find(p.head)
	if r.P > alpha || math.IsInf(r.Change, 0) {
		return proposal
	}
	if proposal.Change = r.Change; inverted(r, s) {
		proposal.Change = 1/(1+r.Change) - 1
	}
	proposal.Error = math.Abs(r.Change / stats.StdNormal.InvCDF(r.P/2))
	return proposal
}

// inverted reports whether one of a row and its series is a rate, and the other its overhead, which is that of its inverse.
func inverted(r *Row, s *history.Series) bool {
	return r.HigherIsBetter != s.HigherIsBetter && (r.Reference == "") != (s.Reference == "")
}

// some lists the first few items, and counts the rest.
func some(items []string) string {
	const most = 3
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more rows", strings.Join(items[:most], ", "), len(items)-most)
}
