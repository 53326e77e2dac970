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
	objects     *apiobjects.Set
	script      *script
	referee     referee
	accounts    []account
	turns       results.Turns
}

// attempt does the job with new processes, and ends them.
func (r *round) attempt() (*job.Result, error) {
	defer r.timed.kill()
	defer r.cold.kill()
	if err := r.startProcesses(); err != nil {
		return nil, err
	}
	switch {
	case r.Kind != job.Meter:
		return r.take()
	case r.objects.Replay != nil:
		return r.meterReplay()
	}
	return r.meter()
}

// newScript returns a script whose first timed pod is at a position.
func (r *round) newScript(first int) *script {
	if r.Gangs != nil {
		return newScript(r.objects, *r.Gangs, r.Seed, first)
	}
	return newScript(r.objects, r.objects.Gangs(), r.Seed, first)
}

func (r *round) take() (*job.Result, error) {
	result := &job.Result{}
	var footprints []footprint
	var err error
	if r.Footprint {
		began := awake.Now()
		if footprints, err = r.takeFootprints(); err != nil {
			return nil, err
		}
		r.cold.kill()
		result.FootprintTook = awake.Since(began)
	}
	if r.objects.Replay != nil {
		err = r.timeReplay()
	} else {
		err = r.timeSteadyState()
	}
	if err != nil {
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
func (r *round) startProcesses() (err error) {
	if err := r.timed.start(r.Job, r.Reporter); err != nil {
		return err
	}
	if r.Footprint {
		uncached := r.Job
		uncached.CacheDir = ""
		if err := r.cold.start(uncached, r.Reporter); err != nil {
			return err
		}
	}
	r.Reporter.Send(job.Event{Note: "building the workload's objects", Moved: true, Children: append(r.timed.pids(), r.cold.pids()...)})
	if r.objects, _, err = r.Objects(); err != nil {
		return err
	}
	// From here on the coordinator collects only between commands, while no arm runs.
	const garbageLimit = 64 << 20
	heap := pacing.Every(garbageLimit)
	r.timed.heap = heap
	r.cold.heap = heap
	return errors.Join(r.timed.ready(), r.cold.ready())
}

func (r *round) timeSteadyState() error {
	r.script = r.newScript(r.Earlier[0])
	podTime, err := r.setUp()
	if err != nil {
		return err
	}
	return r.takeTurns(r.podsToTime(podTime))
}

// confine gives the timed processes their cores, and starts to watch for what disturbs them.
func (r *round) confine() (err error) {
	if r.turns, err = r.timed.confine(r.Comparison.Cores); err != nil {
		return err
	}
	for _, p := range r.timed.processes {
		p.watchInterference(r.turns.CPUs)
	}
	return nil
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
	if err := r.confine(); err != nil {
		return 0, err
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
	return slices.Max(took) / time.Duration(r.script.first-r.script.firstTrial), nil
}

func (r *round) podsToTime(podTime time.Duration) int {
	if r.Kind == job.Profile {
		return max(profileShare*int(tier.SampleTime(r.Comparison)/podTime), turnPods)
	}
	return podsPerRound(r.Comparison, r.script.pods.Len(), podTime)
}

// takeTurns times that many pods in every arm, and the rest of the last one's gang.
func (r *round) takeTurns(pods int) error {
	if err := r.begin(); err != nil {
		return err
	}
	for pods > 0 {
		turn := r.script.turn(min(timedTurnPods(r.Arms), pods))
		pods -= len(turn.Pods)
		replies, err := r.undisturbed(turn)
		if err != nil {
			return err
		}
		if err := r.count(len(turn.Pods), replies); err != nil {
			return err
		}
	}
	return r.collect()
}

// begin comes before the turns that count.
func (r *round) begin() error {
	r.accounts = make([]account, len(r.Arms))
	_, err := r.timed.inTurn(command{Step: begin}, "starting to measure")
	return err
}

// count books a turn with that many measured pods, and has garbage collected if it is time to.
func (r *round) count(pods int, replies []*reply) error {
	r.turns.Counted++
	r.referee.count(replies)
	for i, got := range replies {
		r.accounts[i].addTurn(pods, got)
	}
	if timeToCollect(r.accounts) {
		return r.collect()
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
			if anyStopped(replies) {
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
