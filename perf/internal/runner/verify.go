package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/results"
)

func (r *Runner) verifyJob(check plan.Check) job.Job {
	r.Progress.Status("verifying that the arms of %s agree", check.Plugin)
	return job.Job{Kind: job.Verify, Comparisons: check.Workloads, Arms: check.Specs}
}

// Check runs one verification and returns how many answers were equal.
func (r *Runner) Check(ctx context.Context, check plan.Check) (int, error) {
	result, err := r.run(ctx, r.verifyJob(check), "", untimedStall)
	if err != nil {
		return 0, err
	}
	return result.Answers, nil
}

// Verify runs the plan's verifications. One that fails is recorded against
// every comparison of its plugin, so that none of them is measured.
func (r *Runner) Verify(ctx context.Context, s *store.Store) error {
	var record results.Verification
	for _, check := range r.Plan.Checks() {
		if len(check.Specs) < 2 {
			record.Unverified = append(record.Unverified, check.Plugin)
			continue
		}
		result, log, err := r.logged(ctx, s, r.verifyJob(check), untimedStall, "Verify_"+check.Plugin)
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
				s.Run.Failures = append(s.Run.Failures, results.Failure{Comparison: c.ID(), Arm: failure.Arm, Cause: r.Progress.Reword(cause), Log: log})
			}
		}
	}
	// Samples that were taken without verification keep their mark until all arms have agreed.
	record.Skipped = s.Run.Verification.Skipped && len(s.Run.Failures) > 0
	s.Run.Verification = record
	return s.Save()
}
