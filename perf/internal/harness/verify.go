package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/runner"
)

// Agreement says that a plugin's arms gave the same answers.
type Agreement struct {
	Plugin string
	// Arms starts with the reference, which the others were compared with.
	Arms []string
	job.Agreement
}

// Verify runs the arms of each plugin that o names on generated clusters and
// on o's workloads, by default all the built-in ones. It stops at the first
// disagreement, with an [exit.ErrFailed] that shows both answers and a small pod and
// node that give them, and returns the plugins that agreed before it. If all
// agreed but one was not exercised, or read something that never varied, the error has the code [exit.Inconclusive].
func Verify(ctx context.Context, o request.Request) (agreements []Agreement, err error) {
	if catalog == nil {
		return nil, errNoInit
	}
	// A small suite keeps this quick.
	if o.Suite == "" {
		o.Suite = "quick"
		if len(o.Workloads) == 0 {
			o.Workloads = plan.WorkloadsToVerify(o.Plugins)
		}
	}
	p, err := plan.ForVerifying(o, *catalog)
	if err != nil {
		return nil, err
	}
	for _, check := range p.Checks() {
		if len(check.Specs) < 2 {
			return nil, fmt.Errorf("%s has no second arm to compare with; name the in-tree plugin that it is a port of as --plugin, or give two --guest; %s", check.Plugin, plan.HowToAddNative)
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
				return failed(fmt.Errorf("%s: %w", check.Plugin, err))
			}
			agreements = append(agreements, newAgreement(check, found))
		}
		return unexercised(agreements)
	})
	return agreements, err
}

func newAgreement(check plan.Check, found job.Agreement) Agreement {
	a := Agreement{Plugin: check.Plugin, Agreement: found}
	for _, spec := range check.Specs {
		a.Arms = append(a.Arms, spec.Name)
	}
	return a
}

func unexercised(agreements []Agreement) error {
	var errs []error
	for _, a := range agreements {
		if !a.Exercised {
			errs = append(errs, fmt.Errorf("%s: nothing was shown: %s never rejected a node or told two apart, so any arm would agree with it; "+
				"give a --workload on which it does, or more --extension-points", a.Plugin, a.Arms[0]))
		}
		for _, unvaried := range a.Unvaried {
			errs = append(errs, fmt.Errorf("%s: not all was shown: %s %s", a.Plugin, a.Arms[0], unvaried))
		}
	}
	return exit.With(exit.Inconclusive, errors.Join(errs...))
}
