package scheduler

import (
	"errors"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

func TestOnlyAWaitAtPermitThatEndsInARejectionIsLeftOut(t *testing.T) {
	for name, test := range map[string]struct{ heldAtPermit, scheduling, leftOut bool }{
		"a timeout at Permit":                    {heldAtPermit: true, leftOut: true},
		"a slow filter beside a pod that's held": {heldAtPermit: true, scheduling: true},
		"a slow PreBind":                         {},
	} {
		m := newMonitor(func(err error) { t.Error(err) }, nil)
		pod := &v1.Pod{}
		m.expect([]*v1.Pod{pod})
		m.lastEvent = time.Now().Add(-time.Hour)
		m.scheduling = test.scheduling
		if test.heldAtPermit {
			m.heldAtPermit = idleCheck
		}
		m.attemptFailed(pod, fwk.NewStatus(fwk.Unschedulable))
		if leftOut := m.timedOut >= time.Hour; leftOut != test.leftOut {
			t.Errorf("%s: %s of an hour is left out", name, m.timedOut)
		}
	}
}

func TestAnAttemptThatFailsEndsTheSampleUnlessItLostARaceForDevices(t *testing.T) {
	for message, fatal := range map[string]bool{"no such thing": true, `running PreScore plugin "A": conflicting concurrent modification`: false} {
		if err := attemptError(&v1.Pod{}, fwk.AsStatus(errors.New(message))); (err != nil) != fatal {
			t.Errorf("%s: got %v", message, err)
		}
	}
}
