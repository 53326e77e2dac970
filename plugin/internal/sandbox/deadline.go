package sandbox

import (
	"errors"
	"math"
	"time"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
)

// This file limits a call's time. The guest counts fuel (see package rewrite) and
// calls refuel when it runs out, which is where the limit is checked. So there is
// no timer, and a call that is over before its fuel is does not even read the clock.

// A cold instance does work that it then keeps: it starts its runtime, and takes
// in every node, which is a hundred times a usual call's work. A call gets time
// beyond the limit for that, called grace. Without it a fresh instance would
// fail a tight limit, and so would each instance that replaced it. A call earns
// grace for as long as it takes in something new, however large the cluster is.
const (
	// MaxGrace is the most grace that a call can have in hand. Start-up begins with all of it.
	MaxGrace = 5 * time.Second
	// ItemGrace is the grace for one node, or one part of an object, that the
	// guest takes in. A Go guest needs about a tenth of it for a node's images.
	ItemGrace = time.Millisecond
	// ByteGrace is further grace for each byte of a part, since a whole object takes time to decode.
	ByteGrace = time.Microsecond
)

var errTimeout = errors.New("the call's time is up")

// callTimer is the time of one call.
type callTimer struct {
	// started is the first time that the call refuelled or slept.
	started time.Time
	grace   time.Duration
}

// timeLeft is negative once the running call's time is up.
func (i *Instance) timeLeft() time.Duration {
	now := time.Now()
	if i.timer.started.IsZero() {
		i.timer.started = now
	}
	elapsed := now.Sub(i.timer.started)
	// Otherwise a call could save up minutes in a large cluster, and then spend them in a loop.
	i.timer.grace = min(i.timer.grace, elapsed+MaxGrace)
	return min(i.module.config.CallTimeout, math.MaxInt64-MaxGrace) + (i.timer.grace - elapsed)
}

func (i *Instance) refuel() uint64 {
	if i.timeLeft() < 0 {
		panic(errTimeout)
	}
	return rewrite.Fuel
}

// sleep is WASI's. It ends the call when its time is up.
func (i *Instance) sleep(ns int64) {
	if i.module.config.CallTimeout > 0 {
		if left := i.timeLeft(); time.Duration(ns) > left {
			time.Sleep(left)
			panic(errTimeout)
		}
	}
	time.Sleep(time.Duration(ns))
}

// SetGrace sets the grace with which calls begin from now on.
func (i *Instance) SetGrace(grace time.Duration) { i.initialGrace = grace }

// AddGrace adds to the grace of the running call.
func (i *Instance) AddGrace(grace time.Duration) { i.timer.grace += grace }
