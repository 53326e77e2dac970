package scheduler

import (
	"slices"

	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/tier"
)

// meter has the arms schedule the workload's pods with metered guests. Nothing is timed, so they run at once.
func (r *round) meter() (*job.Result, error) {
	script := r.newScript(0)
	if err := beginMetering(&r.timed, script); err != nil {
		return nil, err
	}
	result := &job.Result{Fuel: make([]float64, len(r.Arms))}
	// An arm leaves this group when its own count is complete, so that its figure does not depend on the others.
	going := r.timed
	for pods := 0; len(going.processes) > 0; {
		turn := script.turn(min(timedTurnPods(r.Arms), script.pods.Len()-pods))
		pods += len(turn.Pods)
		replies, err := going.together(turn, "counting fuel")
		if err != nil {
			return nil, err
		}
		var left []*process
		for i, p := range going.processes {
			if !tier.Metered(pods, script.pods.Len(), replies[i].Burnt) {
				left = append(left, p)
				continue
			}
			got, err := p.do(command{Step: end}, "finishing")
			if err != nil {
				return nil, err
			}
			result.Fuel[slices.Index(r.timed.processes, p)] = got.Totals.FuelPerPod
		}
		going.processes = left
	}
	return result, nil
}

// beginMetering brings the group's clusters to their steady state.
func beginMetering(g *group, s *script) error {
	start, warmUp := s.warmUp()
	if _, err := g.together(start, "starting the scheduler"); err != nil {
		return err
	}
	// On one core the scheduler's goroutines run in nearly the same order every time.
	if _, err := g.together(command{Step: confine, Cores: 1}, "setting the cores"); err != nil {
		return err
	}
	if err := g.fill(s, warmUp); err != nil {
		return err
	}
	for !s.steady() {
		if _, err := g.together(s.trial(), "filling the cluster"); err != nil {
			return err
		}
	}
	_, err := g.together(command{Step: begin}, "starting to count fuel")
	return err
}

// meterReplay is [round.meter] for a workload that is played once.
func (r *round) meterReplay() (*job.Result, error) {
	replay := newReplay(r.objects)
	commands := slices.Concat([]command{replay.start, {Step: confine, Cores: 1}}, replay.setUp, []command{{Step: begin}}, replay.timed)
	if err := r.timed.allTogether(commands, "counting fuel"); err != nil {
		return nil, err
	}
	ends, err := r.timed.together(command{Step: end}, "finishing")
	if err != nil {
		return nil, err
	}
	result := &job.Result{}
	for _, got := range ends {
		result.Fuel = append(result.Fuel, got.Totals.FuelPerPod)
	}
	return result, nil
}
