package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
)

// onSlow returns what to do about a slow arm in a job that serves the given comparisons. If none of
// them could take a round within the user's time limit, the job fails. Otherwise the user is told, once.
func (r *Runner) onSlow(plugin string, comparisons []plan.Comparison) func(job.Slow) error {
	return func(slow job.Slow) error {
		var round time.Duration
		limited := r.Plan.Request.TimeLimit > 0
		for _, c := range comparisons {
			own := slow.PerPod * time.Duration(c.LeastPods())
			if round == 0 || own < round {
				round = own
			}
			limited = limited && c.Precision > 0
		}
		cause := fmt.Sprintf("it is slow: a pod takes %v, so one round would take %s or more", slow.PerPod.Round(10*time.Millisecond), human.Duration(round))
		if limit := r.Plan.Request.TimeLimit; limited && round > limit {
			return &job.Failure{Arm: slow.Arm, TooSlow: true, Cause: fmt.Sprintf("%s, and --time-limit is %v; raise that, or give --rounds 1 and wait", cause, limit)}
		}
		if name := (pluginArm{plugin, slow.Arm}); !slices.Contains(r.toldSlow, name) {
			r.toldSlow = append(r.toldSlow, name)
			r.Progress.Note("warning: %s, arm %s: %s", plugin, slow.Arm, cause)
		}
		return nil
	}
}

// pluginArm names one arm of a plugin.
type pluginArm struct{ plugin, arm string }
