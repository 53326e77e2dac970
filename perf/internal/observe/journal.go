// Package observe records what a running scheduler does, for the scheduler and
// cluster tiers. A [Journal] keeps every duration, an [Arm] puts an arm's plugins
// into the scheduler and checks that they are what ran, and [Durations] summarises a sample.
package observe

import (
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/scheduler"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/point"
)

// Series that are no extension points.
const (
	// Algorithm is the time from PreFilter to the choice of a node.
	Algorithm = "algorithm"
	// Scheduling is the time that the scheduling loop spends on one attempt; see [Journal.TimeLoop].
	Scheduling = "Scheduling"
)

// Observation is one duration.
type Observation struct {
	// Series is an extension point's name, [Algorithm] or [Scheduling].
	Series string
	// Profile is the scheduler's profile, where that is known. Pod is set for [Scheduling].
	Profile string
	Pod     types.UID
	Start   time.Time
	Took    time.Duration
}

// Journal keeps every duration that the scheduler reports to its histograms,
// whose buckets are far too coarse to give percentiles. The zero value is empty.
type Journal struct {
	// Observed, if set, is told of each observation once it is in the journal.
	Observed func(Observation)

	mu           sync.Mutex
	observations []Observation
	// unschedulable counts the attempts that found no node.
	unschedulable int
}

// Reserve makes room, so that recording that many observations never waits for the journal to grow.
func (j *Journal) Reserve(observations int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observations = slices.Grow(j.observations, observations)
}

func (j *Journal) record(o Observation) {
	if j.Observed != nil {
		defer j.Observed(o)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observations = append(j.observations, o)
}

func (j *Journal) since(at point.Point, profile string, start time.Time) {
	j.record(Observation{Series: at.String(), Profile: profile, Start: start, Took: time.Since(start)})
}

// UnschedulableAttempts counts the attempts that found no node.
func (j *Journal) UnschedulableAttempts() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.unschedulable
}

// Drain hands over the observations so far, in the order in which they ended, and forgets them.
func (j *Journal) Drain(visit func(Observation)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.observations {
		visit(o)
	}
	j.observations = j.observations[:0]
}

// Listen connects the process's scheduler histograms to the journal.
func (j *Journal) Listen() error {
	return hook.Durations{
		Point:     j.justEnded,
		Algorithm: func(took time.Duration) { j.justEnded(Algorithm, "", took) },
		Scheduled: func(profile string, took time.Duration) { j.justEnded(point.Attempt.String(), profile, took) },
		Unschedulable: func(string, time.Duration) {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.unschedulable++
		},
	}.Listen()
}

func (j *Journal) justEnded(series, profile string, took time.Duration) {
	j.record(Observation{Series: series, Profile: profile, Start: time.Now().Add(-took), Took: took})
}

// TimeLoop records, in the series [Scheduling], the time from when the
// scheduling loop takes a pod off the queue until it comes back for the next.
func (j *Journal) TimeLoop(sched *scheduler.Scheduler) {
	var current Observation
	hook.Loop{
		Took: func(pod *v1.Pod) {
			current = Observation{}
			if pod != nil {
				current = Observation{Series: Scheduling, Profile: pod.Spec.SchedulerName, Pod: pod.UID, Start: time.Now()}
			}
		},
		Waiting: func() {
			if current.Pod != "" {
				current.Took = time.Since(current.Start)
				j.record(current)
			}
		},
	}.Listen(sched)
}

// TimeQueue records the calls that the scheduling queue makes. The queue must be idle.
func (j *Journal) TimeQueue(sched *scheduler.Scheduler) error {
	return hook.QueueCalls{
		Signed: func(profile string, start time.Time) { j.since(point.SignPod, profile, start) },
		Hinted: func(profile string, start time.Time) { j.since(point.QueueingHint, profile, start) },
	}.Listen(sched)
}
