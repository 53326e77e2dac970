package perf

import (
	"context"
	"fmt"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/runner"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// Agreement says that a plugin's arms gave the same answers.
type Agreement struct {
	Plugin string
	// Arms starts with the one that the others were compared with.
	Arms []string
	// Answers is how many were compared.
	Answers int
}

// Verify runs the arms of each plugin that o names on generated edge cases and
// on o's workloads, by default all the built-in ones. It stops at the first
// disagreement, with an [ErrFailed] that shows the pod, the node and both
// answers, and returns the plugins that agreed before it.
func Verify(ctx context.Context, o Options) (agreements []Agreement, err error) {
	defer func() { err = option.RewordError(ctx, optionsName, err) }()
	if catalog == nil {
		return nil, errNoInit
	}
	// The cluster tier can represent every workload, and a small suite keeps this quick.
	o.Tiers = []results.Tier{results.Cluster}
	if o.Suite == "" {
		o.Suite = "quick"
		if len(o.Workloads) == 0 {
			o.Workloads = workload.Names()
		}
	}
	p, err := plan.NewWithAllArms(o, *catalog)
	if err != nil {
		return nil, err
	}
	for _, check := range p.Checks() {
		if len(check.Specs) < 2 {
			return nil, fmt.Errorf("%s has no second arm to compare with; name the in-tree plugin that it is a port of as --plugin, or give two --guest", check.Plugin)
		}
	}
	err = withRunner(ctx, p, o, func(r *runner.Runner) error {
		if _, err := r.LoadGuests(ctx); err != nil {
			return err
		}
		for _, check := range p.Checks() {
			agreement := Agreement{Plugin: check.Plugin}
			if agreement.Answers, err = r.Check(ctx, check); err != nil {
				return failed{fmt.Errorf("%s: %w", check.Plugin, err)}
			}
			for _, spec := range check.Specs {
				agreement.Arms = append(agreement.Arms, spec.Name)
			}
			agreements = append(agreements, agreement)
		}
		return nil
	})
	return agreements, err
}
