package summary

import (
	"slices"

	"github.com/schedbench/schedbench/perf/results"
)

// Trend is one speed of one arm over several results.
type Trend struct {
	// Comparison and Metric are those of the newest result that has them.
	Comparison *Comparison
	Metric     *Metric
	Arm        string
	// Relative is set if the steps are overheads, and not the arm's own values.
	Relative bool
	Steps    []Step
}

// Step is an arm's figure in one result.
type Step struct {
	// Result is an index into the history.
	Result   int
	Estimate results.Estimate
	// NewWorkload is set if the workload is not known to be that of the step
	// before, so that the two must not be joined.
	NewWorkload bool
}

// Trends follows every speed that two or more results of history, oldest first, have in common.
func Trends(history []*Summary) []Trend {
	var trends []Trend
	seen := map[string]bool{}
	for _, s := range slices.Backward(history) {
		for _, c := range s.Comparisons {
			if seen[c.ID] || c.Main() == nil {
				continue
			}
			seen[c.ID] = true
			metrics := c.Speeds()
			if len(metrics) == 0 {
				metrics = []*Metric{c.Main()}
			}
			for _, m := range metrics {
				for _, cell := range m.Cells {
					t := Trend{Comparison: c, Metric: m, Arm: cell.Arm, Relative: cell.Overhead != nil}
					if t.follow(history); len(t.Steps) > 1 && !cell.IsControl && (!cell.IsReference || len(m.Cells) == 1) {
						trends = append(trends, t)
					}
				}
			}
		}
	}
	return trends
}

func (t *Trend) follow(history []*Summary) {
	var before *Comparison
	for i, s := range history {
		then := s.byID[t.Comparison.ID]
		cell := then.Metric(t.Metric.Point, t.Metric.Unit).Cell(t.Arm)
		// Overheads against different arms do not lie on one curve.
		if cell == nil || t.Relative && (cell.Overhead == nil || then.Reference != t.Comparison.Reference) {
			continue
		}
		step := Step{i, cell.Value, before != nil && before.Key != then.Key}
		if t.Relative {
			step.Estimate = *cell.Overhead
		}
		t.Steps, before = append(t.Steps, step), then
	}
}
