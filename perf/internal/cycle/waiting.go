package cycle

import (
	"errors"
	"fmt"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// mostWaiting is how many pods may wait at Permit at a time. Two gangs can: a timed one and an untimed one.
const mostWaiting = 256

// release binds the waiting pods that the plugin has allowed. Their remaining calls fall under the driver's meter.
func (l *loop) release() error {
	if len(l.arm.Waiting) > l.mostWaiting {
		if err := l.stopHolding(); err != nil {
			return err
		}
	}
	released, err := l.arm.Release()
	if err != nil {
		return err
	}
	for _, w := range released {
		if w.Refusal != nil {
			return turnedAway(w.Pod, w.Pod.Spec.NodeName, w.Refusal)
		}
		if err := l.moveIn(w.Pod); err != nil {
			return err
		}
	}
	return nil
}

// dropRejected removes the waiting pods that a sibling's PostFilter has rejected.
func (l *loop) dropRejected() error {
	l.arm.Driver.Meter = drive.Unmetered{}
	released, err := l.arm.Release()
	for _, w := range released {
		if w.Refusal == nil {
			err = errors.Join(err, l.moveIn(w.Pod))
		} else {
			l.arm.State.DeletePending(w.Pod)
		}
	}
	return err
}

// stopHolding lets all pods through from now on, since they wait for something that is not here.
func (l *loop) stopHolding() error {
	if l.arm.State.Uses().WaitingPods {
		// What such a plugin costs depends on how many pods wait.
		return fmt.Errorf("over %d pods wait at Permit, and the cycle tier cannot tell what for; use --tier %s", l.mostWaiting, results.Scheduler)
	}
	l.waitsInVain = true
	for _, w := range l.arm.Waiting {
		l.arm.Allow(w)
	}
	return nil
}
