package scheduler

import (
	"slices"
	"time"
)

const (
	// maxRetakes is how often one turn is taken again.
	maxRetakes = 3
	// A turn is disturbed if it lost at least leastLoss, 1/lossShare of its time, and
	// unusualLoss times what turns have lost so far. The last keeps a machine that is
	// busy all the time, which slows all arms alike, from having every turn taken again.
	leastLoss   = time.Millisecond
	lossShare   = 5
	unusualLoss = 4
)

// interference is what the kernel says happened to an arm's process during a command.
type interference struct {
	// stopped is set if the process was stopped from outside, by itself or with the coordinator.
	stopped bool
	// waited is how long its threads were ready and had no core, the hypervisor's share included.
	waited time.Duration
}

// loss is how much CPU time others took from an arm in a turn.
//
// An arm's threads also wait for each other, but only while the arm uses its cores.
// And it leaves cores unused when a plugin sleeps, but then nothing waits. So what
// was taken from it is at most the lesser of the two, however slow the arm itself is.
func (r *reply) loss() time.Duration {
	unused := time.Duration(r.Cores)*r.Took - r.Used.CPU
	return max(min(r.interference.waited, unused), 0)
}

// referee decides which turns count. It never goes by how long a turn took, which would drop an arm's own slow pods.
type referee struct {
	// lost adds up the losses in the turns that count, of all arms, and replies counts those.
	lost    time.Duration
	replies int
}

// disturbed reports whether some arm's turn was disturbed from outside.
func (f *referee) disturbed(replies []*reply) bool {
	usual := f.lost / time.Duration(max(f.replies, 1))
	for _, r := range replies {
		if r.interference.stopped || r.loss() >= max(leastLoss, r.Took/lossShare, unusualLoss*usual) {
			return true
		}
	}
	return false
}

// anyStopped reports whether some arm was stopped from outside.
func anyStopped(replies []*reply) bool {
	return slices.ContainsFunc(replies, func(r *reply) bool { return r.interference.stopped })
}

// count notes a turn that counts.
func (f *referee) count(replies []*reply) {
	for _, r := range replies {
		f.lost += r.loss()
		f.replies++
	}
}
