package schedule

import (
	"context"
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// NoGrowth is the warning for profiles that explain nothing.
const NoGrowth = "profiles of both sides show no function that grew; they cover few pods"

// profile takes both sides' profiles where a row regressed, and names the functions that grew. It tries the
// cycle tier's worst row first, since only that tier sees into a guest, and then the worst of another tier.
func (s *Schedule) profile(ctx context.Context, v *verdict.Verdict) {
	profiled := false
	for _, info := range results.Tiers() {
		i := slices.IndexFunc(v.Rows, func(r verdict.Row) bool {
			// A profile starts after the scheduler has, and so cannot explain its footprint.
			return r.Comparison.Tier == info.Tier && r.Judged && r.Status == verdict.Regressed && !results.MetricOf(r.Row).Footprint
		})
		if i < 0 {
			continue
		}
		profiled = true
		subject := s.subjects[v.Rows[i].ID]
		fmt.Fprintf(s.Progress, "taking profiles of %s\n", subject.Key())
		base, head, err := s.sample(ctx, subject.batch.ForProfiles())
		if err != nil {
			v.Warnings = append(v.Warnings, "no profiles were taken: "+oneLine(err))
			return
		}
		judge.Explain(v, base, head)
		if len(v.Grown) > 0 {
			return
		}
	}
	if profiled {
		v.Warnings = append(v.Warnings, NoGrowth)
	}
}
