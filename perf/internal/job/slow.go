package job

import (
	"sync"
	"time"
)

const (
	// slowPod is about a hundred times what a pod takes under the default profile.
	slowPod = 100 * time.Millisecond
	// An arm is slow once it has had at least slowPods such pods in a row, for at least slowFor.
	slowPods = 3
	slowFor  = 2 * time.Second
)

// Slow says that an arm takes very long for every pod.
type Slow struct {
	Arm string
	// PerPod is the time of the quickest of those pods.
	PerPod time.Duration
}

// streaks has each arm's latest pods, if they were all slow.
type streaks struct {
	mu    sync.Mutex
	byArm map[string]streak
}

type streak struct {
	pods            int
	total, quickest time.Duration
}

// add notes a pod. The result is set if the pod was slow, and the arm is.
func (s *streaks) add(arm string, took time.Duration) *Slow {
	s.mu.Lock()
	defer s.mu.Unlock()
	if took < slowPod {
		delete(s.byArm, arm)
		return nil
	}
	latest := s.byArm[arm]
	if latest.pods == 0 || took < latest.quickest {
		latest.quickest = took
	}
	latest.pods++
	latest.total += took
	s.byArm[arm] = latest
	if latest.pods < slowPods || latest.total < slowFor {
		return nil
	}
	return &Slow{Arm: arm, PerPod: latest.quickest}
}

// PodTook notes how long an arm took for one pod. It is cheap unless that was long. Then it
// tells the supervisor that the work has advanced, and whether the arm is [Slow].
func (r *Reporter) PodTook(arm string, took time.Duration) {
	slow := r.streaks.add(arm, took)
	if took >= slowPod {
		r.Send(Event{Arm: arm, Note: "scheduling slow pods", Moved: true, Slow: slow})
	}
}
