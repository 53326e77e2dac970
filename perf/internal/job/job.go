// Package job is what a supervisor and its workers say to each other. A worker
// reads one [Job] from standard input and writes [Event]s to a pipe, as JSON.
// Both ends are the same binary, so nothing here is a stored format.
package job

import (
	"errors"
	"syscall"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/plugin"
)

// Kind is the work that a job asks for.
type Kind string

// The kinds of job.
const (
	// Inspect loads the guest of each part of each arm.
	Inspect Kind = "inspect"
	// FindTraits starts the compiled plugin of the one arm's one part, on the one comparison's workload.
	FindTraits Kind = "traits"
	// Verify compares the answers of the arms, if there are several, on generated
	// clusters and on each comparison's workload.
	Verify Kind = "verify"
	// Configure gives the scheduler configuration of each arm, for the comparison at the same index.
	Configure Kind = "configure"
	// Place compares where the arms put the pods of one comparison.
	Place Kind = "place"
	// Measure takes rounds, each a timed sample of every arm.
	Measure Kind = "measure"
	// Profile takes the profiles of each arm.
	Profile Kind = "profile"
	// Meter counts the fuel that each arm's guests burn for a pod. Nothing is timed.
	Meter Kind = "meter"
)

// Job is one worker's task.
type Job struct {
	Kind Kind
	// Comparisons has one entry, for FindTraits, Place, Measure, Profile and Meter.
	Comparisons []results.Comparison
	// Arms has one entry where each arm has a cluster of its own.
	Arms []arm.Spec
	// Rounds is how many rounds to take.
	Rounds int
	// Seed orders the workload's pods. It is the same in all of a run's jobs.
	Seed uint64
	// Earlier has, for each of Arms, how many pods its earlier rounds measured. The next pod follows those.
	Earlier []int
	// Gangs, if set, are what an earlier job of the comparison has found.
	Gangs *apiobjects.Gangs
	// Child is set for a worker that another worker has started.
	Child bool
	// Footprint has a tier that measures start-up and memory do so in this round.
	Footprint bool
	// Sizes are, for Verify, the numbers of nodes that are about to be measured.
	Sizes []int
	// VerifyTime, unless it is 0, is how long Verify may compare answers.
	VerifyTime time.Duration
	// CountWork has Verify count the first arm's work on each workload too.
	CountWork bool
	// CacheDir holds compiled guests, and may be empty.
	CacheDir string
}

// Event is a sign of life from a worker or, last, its result.
type Event struct {
	// Note says what the worker is doing.
	Note string
	// Arm is the arm that runs until the next event, if only one does.
	Arm string
	// Moved is set if the work has advanced since the last event.
	Moved bool
	// Children, if set, are the processes that the worker has started, whose memory counts as its own.
	Children []int
	// ChildEnded, if set, is how the child of Arm has ended. The worker gives up.
	ChildEnded *syscall.WaitStatus
	// Slow is set for each further pod of an arm that is slow.
	Slow   *Slow
	Result *Result
}

// Result is what a job gave.
type Result struct {
	// Failure, if set, voids the rest.
	Failure *Failure
	Samples []Sample
	// FootprintTook is how much of the job's time went into its Footprint.
	FootprintTook time.Duration
	// Paused is set if the worker was suspended at some time during the job.
	Paused   bool
	Profiles []ProfileData
	// Fuel has, for Meter, each arm's fuel for a pod.
	Fuel []float64
	// Gangs is set if the job has found that the workload's pods wait for each other.
	Gangs *apiobjects.Gangs
	// PerfDash is scheduler_perf's own JSON.
	PerfDash []byte
	// Configs has, for Configure, a KubeSchedulerConfiguration for each arm.
	Configs [][]byte
	// Guests has an entry for each inspected part.
	Guests []*plugin.Info
	// Traits come from FindTraits.
	Traits arm.Traits
	// Agreement and Work come from Verify.
	Agreement Agreement
	Work      []results.Work
	// Placement comes from Place.
	Placement *results.Placement
}

// Sample is an arm's sample.
type Sample struct {
	Arm string
	// Round counts the job's own rounds from 0.
	Round int
	results.Sample
}

// ProfileData is the content of a pprof file.
type ProfileData struct {
	Arm  string
	Kind results.ProfileKind
	Pods int
	Data []byte
}

// Failure is why a job gave no result.
type Failure struct {
	// Arm is empty if no single arm is to blame.
	Arm   string
	Cause string
	// Objects shows the pods and nodes that bring it about, if any. It is too long to keep beside the cause.
	Objects string
	// Disagrees is set if the arm ran well, and gave another answer than the reference.
	Disagrees bool
	// TooSlow is set if the job was ended because no round would fit into the time limit.
	TooSlow bool
}

func (f *Failure) Error() string {
	if f.Arm == "" {
		return f.Cause + f.Objects
	}
	return "arm " + f.Arm + ": " + f.Cause + f.Objects
}

// Blame ties err to an arm. It returns nil for a nil err.
func Blame(arm string, err error) error {
	if err == nil {
		return nil
	}
	return &Failure{Arm: arm, Cause: err.Error()}
}

// AsFailure returns the failure in err, or one without an arm.
func AsFailure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Cause: err.Error()}
}
