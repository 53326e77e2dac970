package runner

import (
	"slices"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
)

// This file tells the user when a plugin may have met the annotations that an import has blanked.

const keepAnnotations = "import it again with --keep-annotation for those that the plugin needs"

// noteBlankedReads records the arms whose guests were given annotations.
func (r *Runner) noteBlankedReads(c tracked, result *job.Result) {
	for _, sample := range result.Samples {
		if c.BlanksAnnotations && sample.Guest != nil && sample.Guest.GotAnnotations && !slices.Contains(c.record.ReadBlanked, sample.Arm) {
			c.record.ReadBlanked = append(c.record.ReadBlanked, sample.Arm)
			r.Progress.Note("warning: %s, arm %s: the guest reads annotations, or whole objects, and %s has their values blanked; %s", c.Plugin, sample.Arm, c.Workload, keepAnnotations)
		}
	}
}

// hintAtBlanked follows the failure of a user's guest, which ends before it can say what it has read.
func (r *Runner) hintAtBlanked(failed []plan.Comparison, armName string) {
	isUsersGuest := func(p arm.Part) bool { return p.Kind == arm.Wasm && !p.Guest.BuiltIn }
	for _, c := range failed {
		blamed := slices.IndexFunc(c.Specs, func(s arm.Spec) bool { return s.Name == armName })
		if c.BlanksAnnotations && blamed >= 0 && slices.ContainsFunc(c.Specs[blamed].Parts, isUsersGuest) {
			r.Progress.Note("note: %s has the values of its annotations blanked; if the guest reads any, %s", c.Workload, keepAnnotations)
			return
		}
	}
}
