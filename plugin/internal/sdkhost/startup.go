package sdkhost

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/preempt"
	"github.com/schedbench/schedbench/plugin/internal/watch"
)

// This file has the requests by which a starting guest says what it needs of the scheduler.

const (
	// maxWatches limits the watches of one guest.
	maxWatches = 64
	// minPeriod keeps a guest's ticks from taking the lock all the time.
	minPeriod = 10 * time.Millisecond
)

// wishes are what an instance has requested during Init.
type wishes struct {
	watches     []watchRequest
	nominations bool
	preemption  bool
	// period is 0 for a guest that wants no ticks.
	period time.Duration
}

func (w wishes) equal(other wishes) bool {
	return slices.Equal(w.watches, other.watches) && w.nominations == other.nominations && w.preemption == other.preemption
}

func (in *instance) serveWish(request abi.Request, d *abi.Decoder) error {
	if in.running().op != abi.Init {
		return errors.New("it asked for a watch, for nominations, for a preemptor or for ticks after it had started; do that in the constructor")
	}
	w := &in.wishes
	switch request {
	case abi.Watch:
		resource, err := watch.ParseResource(d.Text())
		if err != nil {
			return fmt.Errorf("it asked for a watch, but %w", err)
		}
		if len(w.watches) == maxWatches {
			return fmt.Errorf("it asked for more than %d watches", maxWatches)
		}
		w.watches = append(w.watches, watchRequest{resource, d.Bool()})
	case abi.WatchNominations:
		w.nominations = true
	case abi.EnablePreemption:
		w.preemption = true
	case abi.SetPeriod:
		w.period = max(time.Duration(d.Int()), minPeriod)
	}
	return nil
}

// grantWishes sets up what the first instance has asked for. It must run before the scheduler starts its informers.
func (g *Guest) grantWishes() error {
	if g.handle == nil {
		return nil // The guest is only being inspected.
	}
	if err := g.startWatches(); err != nil {
		return err
	}
	if g.Preempts() {
		var err error
		if g.preemptor, err = preempt.New(g.module.Context(), g.module.Name(), g.handle); err != nil {
			return err
		}
	}
	if g.wishes.period > 0 {
		g.ticker = time.AfterFunc(g.wishes.period, g.tick)
	}
	return nil
}

// tick makes the periodic call. After a fault, that starts a fresh instance as a pod would.
func (g *Guest) tick() {
	g.mu.Lock()
	defer g.unlockAndActivate()
	if g.closed {
		return
	}
	_ = g.invoke(&call{ctx: g.module.Context(), op: abi.Tick}, nil, nil) // A fault is logged and counted, and no pod waits for this.
	g.ticker.Reset(g.wishes.period)
}
