package bisect

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/gate"
	"github.com/schedbench/schedbench/ci/internal/search"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// searchEnds finds a row in which the ends differ, and searches it. If there is none, it says why.
func (s *bisection) searchEnds(ctx context.Context) (r search.Result, whyNot string, err error) {
	last := len(s.commits) - 1
	unsure := search.Result{Outcome: search.Unsure, Last: last}
	same := search.Result{Outcome: search.Same, Last: last}
	ends := gate.Sides{BaseName: s.commits[0].Short(), HeadName: s.commits[last].Short()}
	if ends.Base, err = s.build(ctx, s.commits[0]); err != nil {
		return unsure, "", err
	}
	if ends.Head, err = s.build(ctx, s.commits[last]); err != nil {
		return unsure, "", err
	}
	if err := s.gate.CheckSides(ends); err != nil {
		return unsure, "", err
	}
	s.caveats = ends.Caveats()
	if s.gate.Identical(ends) {
		return same, "the two ends build to the same bytes", nil
	}

	// Most slowdowns show on the main workload, where a first pass takes seconds. The search confirms them.
	_, chosen, err := s.chooseRow(ctx, ends, true)
	if err != nil {
		return unsure, "", err
	}
	if chosen {
		r, err = s.search(ctx, s.row.Threshold)
		if err != nil || r.Outcome != search.Same {
			return r, "", err
		}
	}

	v, chosen, err := s.chooseRow(ctx, ends, false)
	if err != nil {
		return unsure, "", err
	}
	whyNot = "the gate on the two ends says " + v.Tally()
	if !chosen && v.ExitCode() == exit.Inconclusive {
		return unsure, whyNot, nil
	}
	if !chosen {
		return same, whyNot, nil
	}
	// If the ends look alike without their extreme rounds, those may hold a rare slow pod.
	for _, byMeans := range []bool{false, true} {
		s.byMeans = byMeans
		r, err = s.search(ctx, s.row.Threshold/2)
		if err != nil || r.Outcome != search.Same {
			return r, "", err
		}
	}
	return unsure, whyNot + ", and measuring them again did not confirm that", nil
}

// chooseRow gates the two ends, and picks a row that regressed: fuel if that accounts for the time, and else a pod's time if it can.
// After a pass over the main workload alone it falls back on the pod's time that looks worst.
func (s *bisection) chooseRow(ctx context.Context, ends gate.Sides, mainOnly bool) (v *verdict.Verdict, chosen bool, err error) {
	dir, err := os.MkdirTemp(s.folder.Dir, "ends-")
	if err != nil {
		return nil, false, err
	}
	plan := s.gate.NewSchedule(s.gate.NewSession(s.folder, dir, ends), s.policy, ends)
	plan.MainOnly = mainOnly
	plan.NoProfiles = true
	v, err = plan.Judge(ctx)
	if err == nil {
		err = v.Err()
	}
	if err != nil {
		return nil, false, err
	}
	// An arm that --arm added is the same at every commit.
	candidates := slices.DeleteFunc(slices.Clone(v.Rows), func(r verdict.Row) bool {
		return !r.Judged || ends.Head.Kind == builder.Guest && r.Arm != results.ArmWasm
	})
	isTime := func(r verdict.Row) bool { return r.Unit == results.UnitTime && r.Point == "" }
	timeOf := func(r verdict.Row) verdict.Row {
		if i := slices.IndexFunc(candidates, func(t verdict.Row) bool { return isTime(t) && t.Benchmark == r.Benchmark }); i >= 0 {
			return candidates[i]
		}
		return verdict.Row{}
	}
	// Fuel has no noise, but does not see all that time does.
	accountsForTime := func(r verdict.Row) bool {
		return r.Unit == results.UnitGuestFuel && r.Worsening() >= timeOf(r).Worsening()/2
	}
	s.row = verdict.Row{}
	clear(s.sessions) // Their rounds may be those of another row.
	for _, wanted := range []func(verdict.Row) bool{
		func(r verdict.Row) bool { return r.Status == verdict.Regressed && accountsForTime(r) },
		func(r verdict.Row) bool { return r.Status == verdict.Regressed && isTime(r) },
		func(r verdict.Row) bool { return r.Status == verdict.Regressed },
		func(r verdict.Row) bool { return mainOnly && isTime(r) && r.Compared() },
	} {
		if i := slices.IndexFunc(candidates, wanted); i >= 0 {
			s.row = candidates[i]
			s.timeRow = timeOf(s.row)
			s.batch = plan.BatchOf(s.row.Row)
			// Only the context ends a take early.
			s.batch.Target = awake.Now().AddDate(1, 0, 0)
			s.batch.Deadline = s.batch.Target
			fmt.Fprintf(s.gate.Progress, "following %s over %d commits\n", s.row.Title(), len(s.commits)-1)
			return v, true, nil
		}
	}
	return v, false, nil
}
