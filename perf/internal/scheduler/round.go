package scheduler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/tier"
)

// round is the coordinator's state.
type round struct {
	tier.Task
	// timed are the processes that take turns. cold are those that give footprints, if the job asks for any.
	timed, cold group
	script      *script
	referee     referee
	accounts    []account
	turns       results.Turns
}

func (r *round) take() (*job.Result, error) {
	objects, err := r.startProcesses()
	if err != nil {
		return nil, err
	}
	pods := apiobjects.NewSequence(objects.Pods, r.Seed)
	result := &job.Result{}
	var footprints []footprint
	if r.Footprint {
		began := awake.Now()
		if footprints, err = takeFootprints(&r.cold, newScript(objects, pods, r.Earlier[0]), r.Comparison.Cores); err != nil {
			return nil, err
		}
		r.cold.kill()
		result.FootprintTook = awake.Since(began)
	}
	r.script = newScript(objects, pods, r.Earlier[0])
	podTime, err := r.setUp()
	if err != nil {
		return nil, err
	}
	if err := r.takeTurns(r.podsToTime(podTime)); err != nil {
		return nil, err
	}
	ends, err := r.timed.inTurn(command{Step: end}, "finishing")
	if err != nil {
		return nil, err
	}
	for i, got := range ends {
		if r.Kind == job.Profile {
			result.Profiles = append(result.Profiles, got.Profiles...)
			continue
		}
		sample := r.accounts[i].sample(got.Totals)
		sample.Turns = &r.turns
		if r.Footprint {
			footprints[i].addTo(&sample, r.Arms[i].Cached())
		}
		result.Samples = append(result.Samples, job.Sample{Arm: r.Arms[i].Name, Sample: sample})
	}
	return result, nil
}

// startProcesses builds the workload's objects while the arms' processes start, and stops those.
func (r *round) startProcesses() (*apiobjects.Set, error) {
	if err := r.timed.start(r.Job, r.Reporter); err != nil {
		return nil, err
	}
	if r.Footprint {
		uncached := r.Job
		uncached.CacheDir = ""
		if err := r.cold.start(uncached, r.Reporter); err != nil {
			return nil, err
		}
	}
	r.Reporter.Send(job.Event{Note: "building the workload's objects", Moved: true, Children: append(r.timed.pids(), r.cold.pids()...)})
	objects, _, err := r.Objects()
	if err != nil {
		return nil, err
	}
	// From here on the coordinator collects only between commands, while no arm runs.
	const garbageLimit = 64 << 20
	heap := pacing.Every(garbageLimit)
	r.timed.heap = heap
	r.cold.heap = heap
	return objects, errors.Join(r.timed.ready(), r.cold.ready())
}

// setUp brings every arm's cluster to its steady state, and returns about how long the slowest takes for a pod.
// Until the last few turns, the arms run at once and on all cores.
func (r *round) setUp() (podTime time.Duration, err error) {
	start, warmUp := r.script.warmUp()
	if _, err := r.timed.together(start, "starting the scheduler"); err != nil {
		return 0, err
	}
	if err := r.timed.fill(r.script, warmUp); err != nil {
		return 0, err
	}
	if r.turns, err = r.timed.confine(r.Comparison.Cores); err != nil {
		return 0, err
	}
	for _, p := range r.timed.processes {
		p.watchInterference(r.turns.CPUs)
	}
	took := make([]time.Duration, len(r.Arms))
	for !r.script.steady() {
		replies, err := r.timed.inTurn(r.script.trial(), "taking trial turns")
		if err != nil {
			return 0, err
		}
		for i, got := range replies {
			took[i] += got.Took
		}
	}
	return slices.Max(took) / trialPods, nil
}

func (r *round) podsToTime(podTime time.Duration) int {
	if r.Kind == job.Profile {
		return max(profileShare*int(tier.SampleTime(r.Comparison)/podTime), turnPods)
	}
	return podsPerRound(r.Comparison, r.script.pods.Len(), podTime)
}

// takeTurns times that many pods in every arm.
func (r *round) takeTurns(pods int) error {
	if _, err := r.timed.inTurn(command{Step: begin}, "starting to measure"); err != nil {
		return err
	}
	r.accounts = make([]account, len(r.Arms))
	for pods > 0 {
		turn := r.script.turn(min(turnPods, pods))
		pods -= len(turn.Pods)
		replies, err := r.undisturbed(turn)
		if err != nil {
			return err
		}
		r.turns.Counted++
		r.referee.count(replies)
		for i, got := range replies {
			r.accounts[i].addTurn(len(turn.Pods), got)
		}
		if pods == 0 || timeToCollect(r.accounts) {
			if err := r.collect(); err != nil {
				return err
			}
		}
	}
	return nil
}

// undisturbed has all arms take a turn, and take it again while any of them is disturbed from outside.
func (r *round) undisturbed(turn command) ([]*reply, error) {
	for retakes := 0; ; retakes++ {
		replies, err := r.timed.inTurn(turn, "scheduling pods")
		if err != nil || !r.referee.disturbed(replies) {
			return replies, err
		}
		if retakes == maxRetakes {
			if slices.ContainsFunc(replies, func(got *reply) bool { return got.interference.stopped }) {
				return nil, fmt.Errorf("a turn was taken %d times, and was still stopped from outside; end whatever pauses the run, such as a CPU limiter", 1+retakes)
			}
			return replies, nil // The machine is busy for all arms.
		}
		r.turns.Retaken++
		turn = r.script.again(turn)
	}
}

// collect has each arm on one core run the whole collections that its counted turns have called for.
func (r *round) collect() error {
	for _, i := range rand.Perm(len(r.accounts)) {
		for account := &r.accounts[i]; account.collectionsDue >= 1; {
			got, err := r.timed.processes[i].do(command{Step: collect}, "collecting garbage")
			if err != nil {
				return err
			}
			account.addCollection(got.Took)
		}
	}
	return nil
}
