package cycle

import (
	"fmt"

	"github.com/schedbench/schedbench/internal/results"
)

// mostWaiting is how many pods may wait at Permit at a time.
const mostWaiting = 128

// release binds the waiting pods that the plugin has allowed. Their remaining calls fall under the driver's meter.
func (l *loop) release() error {
	if len(l.arm.Waiting) > mostWaiting {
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

// stopHolding lets all pods through from now on, since they wait for something that is not here.
func (l *loop) stopHolding() error {
	if l.arm.State.Uses().WaitingPods {
		// What such a plugin costs depends on how many pods wait.
		return fmt.Errorf("over %d pods wait at Permit, since the cycle tier has no queue that brings a gang's pods together; use --tier %s", mostWaiting, results.Scheduler)
	}
	l.waitsInVain = true
	for _, w := range l.arm.Waiting {
		l.arm.Allow(w)
	}
	return nil
}
