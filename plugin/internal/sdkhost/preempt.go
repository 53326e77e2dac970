package sdkhost

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/preempt"
)

// This file answers the requests by which a guest's PostFilter preempts. Package preempt does the work.

// Preempts reports whether the guest's PostFilter can evict pods.
func (g *Guest) Preempts() bool { return g.wishes.preemption && g.ops.Has(abi.PostFilter) }

// Preemptor returns nil unless the guest preempts in a scheduler.
func (g *Guest) Preemptor() *preempt.Preemptor { return g.preemptor }

func (in *instance) servePreemption(request abi.Request, d *abi.Decoder) error {
	if in.running().op != abi.PostFilter || in.depth > 0 || in.guest.preemptor == nil {
		return errors.New("it tried to preempt, which can be done only from PostFilter, with a preemptor from the constructor")
	}
	candidates, ids, err := in.readCandidates(d)
	if err != nil {
		return err
	}
	if request == abi.FindVictims {
		return in.findVictims(d, candidates, ids)
	}
	return in.preempt(d, candidates)
}

func (c *call) attempt() preempt.Attempt {
	return preempt.Attempt{State: c.state, Pod: c.pod, Statuses: c.statuses}
}

// findVictims names each victim by the number in ids, which is the one that the guest gave.
func (in *instance) findVictims(d *abi.Decoder, candidates []preempt.Candidate, ids map[*v1.Pod]objectID) error {
	enough := int(min(d.Uint(), uint64(len(candidates))))
	if err := d.End(); err != nil {
		return err
	}
	c := in.running()
	var found []preempt.Found
	var status *fwk.Status
	in.suspended(func() { found, status = in.guest.preemptor.FindVictims(c.ctx, c.attempt(), candidates, enough) })
	e := &in.answer
	e.Reset()
	writeStatus(e, status)
	e.Len(len(found))
	for _, f := range found {
		e.Len(f.Index)
		e.Len(len(f.Victims))
		for _, victim := range f.Victims {
			e.Uint(uint64(ids[victim]))
		}
		e.Len(f.BudgetViolations)
	}
	return nil
}

func (in *instance) preempt(d *abi.Decoder, candidates []preempt.Candidate) error {
	for i := range candidates {
		candidates[i].Score = d.Int()
	}
	if err := d.End(); err != nil {
		return err
	}
	candidates = slices.DeleteFunc(candidates, func(c preempt.Candidate) bool { return len(c.Pods) == 0 })
	c := in.running()
	var result *fwk.PostFilterResult
	var status *fwk.Status
	in.suspended(func() { result, status = in.guest.preemptor.Preempt(c.ctx, c.attempt(), candidates) })
	e := &in.answer
	e.Reset()
	writeStatus(e, status)
	nominates := result != nil && result.Mode() == fwk.ModeOverride
	e.Bool(nominates)
	if nominates {
		e.Text(result.NominatedNodeName)
	} else {
		e.Text("")
	}
	return nil
}
