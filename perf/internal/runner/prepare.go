package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/store"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// Inspect has a worker start the guests of specs, and returns what it saw of each.
func (r *Runner) Inspect(ctx context.Context, specs []arm.Spec) ([]*plugin.Info, error) {
	result, err := r.run(ctx, job.Job{Kind: job.Inspect, Arms: specs}, "", cycleStall)
	if err != nil {
		return nil, err
	}
	return result.Guests, nil
}

// LoadGuests builds the plan's built-in guests, has a worker start every guest,
// and describes them. An error means that one cannot be used.
func (r *Runner) LoadGuests(ctx context.Context) ([]results.Guest, error) {
	specs := r.Plan.Guests()
	if len(specs) == 0 {
		return nil, nil
	}
	r.Progress.Status("preparing the guests")
	for _, spec := range specs {
		if part := spec.Parts[0]; part.Guest.BuiltIn {
			var err error
			if part.Guest.File, err = guests.Path(ctx, part.Plugin); err != nil {
				return nil, err
			}
		}
	}
	infos, err := r.Inspect(ctx, specs)
	if err != nil {
		return nil, err
	}
	described := make([]results.Guest, len(specs))
	for i, spec := range specs {
		part, info := spec.Parts[0], infos[i]
		if len(info.Problems) > 0 {
			return nil, fmt.Errorf("%s cannot be loaded:\n  %s", part.Guest.File, strings.Join(info.Problems, "\n  "))
		}
		part.Guest.Info = info
		described[i] = results.Guest{
			Plugin: part.Plugin, Arm: spec.Name, SHA256: info.SHA256, Bytes: info.Size,
			Interface: info.Interface, Config: part.Config, ExtensionPoints: info.ExtensionPoints,
		}
		if !part.Guest.BuiltIn {
			described[i].File = part.Guest.File
		}
	}
	return described, nil
}

func (r *Runner) verifyJob(check plan.Check) job.Job {
	r.Progress.Status("verifying that the arms of %s agree", check.Plugin)
	return job.Job{Kind: job.Verify, Comparisons: check.Workloads, Arms: check.Specs}
}

// Check runs one verification and returns how many answers were equal.
func (r *Runner) Check(ctx context.Context, check plan.Check) (int, error) {
	result, err := r.run(ctx, r.verifyJob(check), "", cycleStall)
	if err != nil {
		return 0, err
	}
	return result.Answers, nil
}

// Verify runs the plan's verifications. One that fails is recorded against
// every comparison of its plugin, so that none of them is measured.
func (r *Runner) Verify(ctx context.Context, s *store.Store) error {
	record := &s.Run.Verification
	for _, check := range r.Plan.Checks() {
		if len(check.Specs) < 2 {
			record.Unverified = append(record.Unverified, check.Plugin)
			continue
		}
		result, log, err := r.logged(ctx, s, r.verifyJob(check), cycleStall, "Verify", check.Plugin)
		if err == nil {
			record.Answers += result.Answers
			continue
		}
		failure, failed := errors.AsType[*job.Failure](err)
		if !failed {
			return err
		}
		r.Progress.Note("FAILED to verify %s: %v\n%s is not measured; --no-verify measures it anyway, and the report then says so.", check.Plugin, failure, check.Plugin)
		// The pod and the node are in the log.
		cause, _, _ := strings.Cut(failure.Cause, "\npod:\n")
		cause = "verification failed: " + strings.Join(strings.Fields(strings.ReplaceAll(cause, "\n", "; ")), " ")
		for _, c := range r.Plan.Comparisons {
			if slices.Contains(c.Plugins(), check.Plugin) {
				s.Run.Failures = append(s.Run.Failures, results.Failure{Comparison: c.ID(), Arm: failure.Arm, Cause: cause, Log: log})
			}
		}
	}
	return s.Save()
}
