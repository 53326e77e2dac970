package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

func (r *Runner) verifyJob(check plan.Check) job.Job {
	r.Progress.Status("verifying that the arms of %s agree", check.Plugin)
	return job.Job{Kind: job.Verify, Comparisons: check.Workloads, Arms: check.Specs, Sizes: check.Sizes}
}

func (r *Runner) checkLimits(check plan.Check) supervise.Limits {
	return supervise.Limits{Slow: r.onSlow(check.Plugin, r.Plan.ComparisonsOf(check.Plugin))}
}

// Check runs one verification.
func (r *Runner) Check(ctx context.Context, check plan.Check) (job.Agreement, error) {
	result, err := r.run(ctx, r.verifyJob(check), "", supervise.Limits{})
	if err != nil {
		return job.Agreement{}, err
	}
	return result.Agreement, nil
}

// Verify runs the plan's verifications, unless the user turned them off, and
// counts each plugin's work either way.
func (r *Runner) Verify(ctx context.Context, s *store.Store) error {
	var record results.Verification
	for _, check := range r.Plan.Checks() {
		var err error
		if len(check.Specs) < 2 {
			record.Unverified = append(record.Unverified, check.Plugin)
		}
		if len(check.Specs) < 2 || r.Plan.Request.NoVerify {
			err = r.countWork(ctx, s, check)
		} else {
			err = r.verify(ctx, s, check, &record)
		}
		if err != nil {
			return err
		}
	}
	if !r.Plan.Request.NoVerify {
		// Samples that were taken without verification keep their mark until all arms have agreed.
		record.Skipped = s.Run.Verification.Skipped && len(s.Run.Failures) > 0
		s.Run.Verification = record
	}
	return s.Save()
}

// verify runs one verification. A failure is recorded against every comparison
// of its plugin, so that none of them is measured.
func (r *Runner) verify(ctx context.Context, s *store.Store, check plan.Check, record *results.Verification) error {
	j := r.verifyJob(check)
	j.CountWork = !counted(s.Run, check)
	j.VerifyTime = r.Plan.Request.VerifyTime
	result, log, err := r.logged(ctx, s, j, r.checkLimits(check), "Verify_"+check.Plugin)
	if err == nil {
		s.Run.Work = append(s.Run.Work, result.Work...)
		record.Answers += result.Agreement.Answers
		if result.Agreement.Unfinished {
			record.Unfinished = append(record.Unfinished, check.Plugin)
			r.Progress.Note("warning: verifying %s was cut short after %v, with %d answers equal; raise --verify-time", check.Plugin, j.VerifyTime, result.Agreement.Answers)
		} else if !result.Agreement.Exercised || len(result.Agreement.Unvaried) > 0 {
			record.Unexercised = append(record.Unexercised, check.Plugin)
			r.warnUnexercised(check, result.Agreement)
		}
		for _, gap := range result.Agreement.Gaps {
			r.Progress.Note("warning: verifying %s: %s", check.Plugin, gap)
		}
		return nil
	}
	failure, failed := errors.AsType[*job.Failure](err)
	if !failed {
		return err
	}
	if failure.TooSlow {
		r.failTooSlow(s, check.Plugin, failure, log)
		record.Unfinished = append(record.Unfinished, check.Plugin)
		return nil
	}
	r.Progress.Note("FAILED to verify %s: %v\n%s is not measured; --no-verify measures it anyway, and the report then says so.", check.Plugin, failure, check.Plugin)
	cause := "verification failed: " + strings.Join(strings.Fields(strings.ReplaceAll(failure.Cause, "\n", "; ")), " ")
	r.failPlugin(s, check.Plugin, results.Failure{Arm: failure.Arm, InVerification: true, Disagrees: failure.Disagrees, Cause: cause, Log: log})
	r.hintAtBlanked(r.Plan.ComparisonsOf(check.Plugin), failure.Arm)
	return nil
}

func (r *Runner) warnUnexercised(check plan.Check, agreement job.Agreement) {
	reference := check.Specs[0].Name
	if !agreement.Exercised {
		r.Progress.Note("warning: verifying %s showed nothing: %s never rejected a node or told two apart, so any arm would agree with it", check.Plugin, reference)
	}
	for _, unvaried := range agreement.Unvaried {
		r.Progress.Note("warning: verifying %s did not show all: %s %s", check.Plugin, reference, unvaried)
	}
}

// failPlugin records a failure against every comparison of a plugin.
func (r *Runner) failPlugin(s *store.Store, plugin string, failure results.Failure) {
	for _, c := range r.Plan.ComparisonsOf(plugin) {
		failure.Comparison = c.ID()
		s.Run.Failures = append(s.Run.Failures, failure)
	}
}

func (r *Runner) failTooSlow(s *store.Store, plugin string, failure *job.Failure, log string) {
	r.Progress.Note("FAILED %s: %v", plugin, failure)
	r.failPlugin(s, plugin, results.Failure{Arm: failure.Arm, Cause: failure.Cause, Log: log})
}

// counted reports whether an earlier attempt at the run has counted the plugin's work.
func counted(run *results.Run, check plan.Check) bool {
	return slices.ContainsFunc(run.Work, func(w results.Work) bool { return w.Plugin == check.Plugin })
}

// countWork counts the work of a plugin that is not verified. If the plugin
// fails, the run goes on: its samples will tell whether it can be measured.
func (r *Runner) countWork(ctx context.Context, s *store.Store, check plan.Check) error {
	if check.Measured == nil || counted(s.Run, check) {
		return nil
	}
	r.Progress.Status("counting the work of %s", check.Plugin)
	j := job.Job{Kind: job.Verify, Comparisons: check.Workloads, Arms: []arm.Spec{*check.Measured}, CountWork: true}
	result, log, err := r.logged(ctx, s, j, r.checkLimits(check), "Work_"+check.Plugin)
	switch failure, failed := errors.AsType[*job.Failure](err); {
	case failed && failure.TooSlow:
		r.failTooSlow(s, check.Plugin, failure, log)
		return nil
	case failed:
		r.Progress.Note("warning: the work of %s could not be counted; see %s", check.Plugin, log)
		s.Run.Omissions = append(s.Run.Omissions, results.Omission{Part: results.WorkPart, Plugin: check.Plugin, Cause: failure.Cause, Log: log})
		return nil
	}
	if err == nil {
		s.Run.Work = append(s.Run.Work, result.Work...)
	}
	return err
}
