package scheduler

import (
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"

	"github.com/schedbench/schedbench/internal/hook"
)

// backlog lets the queue fill while fuel is counted. Pods come one at a time
// then, so each would find the queue empty, and a queue sort would never be called.
type backlog struct {
	// goAhead is set while the scheduling loop is held. It then starts on a pod only for a value from there.
	goAhead atomic.Pointer[chan struct{}]
}

func newBacklog(sched *kubescheduler.Scheduler) *backlog {
	b := &backlog{}
	hook.Loop{Took: b.waitIfHeld, Waiting: func() {}}.Listen(sched)
	return b
}

func (b *backlog) waitIfHeld(*v1.Pod) {
	if goAhead := b.goAhead.Load(); goAhead != nil {
		<-*goAhead
	}
}

// hold stops the loop at the next pod that it takes.
func (b *backlog) hold() { b.goAhead.Store(new(make(chan struct{}))) }

// release lets the loop work off that many pods, with a rest after each, and then run freely.
func (b *backlog) release(pods int) {
	goAhead := *b.goAhead.Load()
	for range pods {
		select {
		case goAhead <- struct{}{}:
			rest()
		default: // The queue is empty, since a plugin keeps some pods out of it.
		}
	}
	b.goAhead.Store(nil)
	close(goAhead)
}
