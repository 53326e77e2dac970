package perf

import (
	"context"
	"errors"
	"fmt"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/runner"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// Agreement says that a plugin's arms gave the same answers.
type Agreement struct {
	Plugin string
	// Arms starts with the one that the others were compared with.
	Arms []string
	// Answers is how many were compared.
	Answers int
	// Exercised is set if the first arm ever rejected or held up a pod, nominated
	// a node, or scored two nodes differently. If not, the agreement shows nothing.
	Exercised bool
	// Outcomes are what the first arm answered, by point and then the commonest first.
	Outcomes []Outcome
	// DistinctScores is how many different scores it gave.
	DistinctScores int
	// Gaps say what was left out or let pass, and Notes what was seen of the first arm.
	Gaps, Notes []string
}

// Outcome is how often an arm gave one answer at one extension point. A status
// with several reasons counts once for each. Errors count under the point Attempt.
type Outcome struct {
	Point, Status, Reason string
	Count                 int
}

// ErrUnexercised is in the chain of [Verify]'s error if all arms agreed, but
// for some plugin the [Agreement] is not Exercised.
var ErrUnexercised = errors.New("nothing was shown")

// Verify runs the arms of each plugin that o names on generated clusters and
// on o's workloads, by default all the built-in ones. It stops at the first
// disagreement, with an [ErrFailed] that shows both answers and a small pod and
// node that give them, and returns the plugins that agreed before it.
func Verify(ctx context.Context, o Options) (agreements []Agreement, err error) {
	defer func() { err = option.RewordError(ctx, optionsName, err) }()
	if catalog == nil {
		return nil, errNoInit
	}
	// A small suite keeps this quick.
	if o.Suite == "" {
		o.Suite = "quick"
		if len(o.Workloads) == 0 {
			o.Workloads = workload.Names()
		}
	}
	p, err := plan.ForVerifying(o, *catalog)
	if err != nil {
		return nil, err
	}
	for _, check := range p.Checks() {
		if len(check.Specs) < 2 {
			return nil, fmt.Errorf("%s has no second arm to compare with; name the in-tree plugin that it is a port of as --plugin, or give two --guest", check.Plugin)
		}
	}
	err = withRunner(ctx, p, o, func(r *runner.Runner) error {
		for _, note := range p.Notes {
			r.Progress.Note("note: %s", note)
		}
		if _, err := r.LoadGuests(ctx); err != nil {
			return err
		}
		for _, check := range p.Checks() {
			found, err := r.Check(ctx, check)
			if err != nil {
				return failed{fmt.Errorf("%s: %w", check.Plugin, err)}
			}
			agreements = append(agreements, newAgreement(check, found))
		}
		return unexercised(agreements)
	})
	return agreements, err
}

func newAgreement(check plan.Check, found job.Agreement) Agreement {
	a := Agreement{
		Plugin: check.Plugin, Answers: found.Answers, Exercised: found.Exercised,
		DistinctScores: found.DistinctScores, Gaps: found.Gaps, Notes: found.Notes,
	}
	for _, spec := range check.Specs {
		a.Arms = append(a.Arms, spec.Name)
	}
	for _, outcome := range found.Outcomes {
		a.Outcomes = append(a.Outcomes, Outcome(outcome))
	}
	return a
}

func unexercised(agreements []Agreement) error {
	var errs []error
	for _, a := range agreements {
		if !a.Exercised {
			errs = append(errs, fmt.Errorf("%s: %w: %s never rejected a node or told two apart, so any arm would agree with it; "+
				"give a --workload on which it does, or more --extension-points", a.Plugin, ErrUnexercised, a.Arms[0]))
		}
	}
	return errors.Join(errs...)
}
