package verify

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/perf/internal/drive"
)

// queueing is the queue's record of a question's pod, and that of its rival.
type queueing struct{ pod, rival framework.QueueingParams }

// queueingsPerPod is with how many different records a pair of pods is sorted.
const queueingsPerPod = 4

// rank is where the queue puts a question's pod. A plugin could also say that each comes before the other.
type rank struct{ before, after bool }

func (r rank) String() string {
	switch {
	case r.before && r.after:
		return "both before and after the other"
	case r.before:
		return "before the other"
	case r.after:
		return "after the other"
	}
	return "tied with the other"
}

// chooseRival picks the pod that the question's is sorted against. Their priorities are often
// equal, since only then does anything else count, and often not, though they are in the workload.
func (s *session) chooseRival(q *question, neighbour, other *v1.Pod) {
	rival := *other
	if s.oneIn(2) {
		rival = *neighbour
	}
	switch s.random.IntN(4) {
	case 0, 1:
		rival.Spec.Priority = q.pod.Spec.Priority
	case 2:
		rival.Spec.Priority = new(s.random.Int32N(3) - 1)
	}
	// It is no longer the listed pod. Its name sorts as that one's does.
	rival.Name += "-rival"
	rival.UID += "-rival"
	q.rival = &rival
	for range queueingsPerPod {
		q.queueings = append(q.queueings, queueing{s.queueingParams(q), s.queueingParams(q)})
	}
}

// queueingParams draws from few values, so that there are many ties.
func (s *session) queueingParams(q *question) framework.QueueingParams {
	delays := []time.Duration{0, 0, time.Nanosecond, time.Second, time.Hour}
	later := func(t time.Time) time.Time { return t.Add(delays[s.random.IntN(len(delays))]) }
	created := q.pod.CreationTimestamp.Time
	if created.IsZero() {
		created = firstStart
	}
	first := later(created)
	attempts := s.random.IntN(3)
	return framework.QueueingParams{
		InitialAttemptTimestamp: &first,
		Timestamp:               later(first),
		Attempts:                attempts,
		UnschedulableCount:      s.random.IntN(attempts + 1),
	}
}

// ranks sorts the question's pod against its rival, once for each of its queueings.
func (r *running) ranks(q *question) (ranks []rank) {
	for _, records := range q.queueings {
		pod := drive.Queued(q.pod, records.pod)
		rival := drive.Queued(q.rival, records.rival)
		ranks = append(ranks, rank{r.Driver.Less(pod, rival), r.Driver.Less(rival, pod)})
	}
	return ranks
}

func (q queueing) String() string {
	record := func(p framework.QueueingParams) string {
		return fmt.Sprintf("first at %s, last at %s, %d attempts, %d of them unschedulable",
			p.InitialAttemptTimestamp.Format(time.RFC3339Nano), p.Timestamp.Format(time.RFC3339Nano), p.Attempts, p.UnschedulableCount)
	}
	return fmt.Sprintf("The pod was queued %s.\nThe other was queued %s.", record(q.pod), record(q.rival))
}
