package sdkhost

import (
	"hash/maphash"
	"time"
	"weak"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"

	"github.com/schedbench/schedbench/guests/abi"
)

// numberedPods is how many of the queue's pods keep their number from one comparison to the next.
const numberedPods = 1 << 14

// queuedPods lets the guest keep what it has read of the queue's pods. Nothing says
// when a pod leaves the queue, so it is a cache, which does not keep them alive.
type queuedPods struct {
	seed maphash.Seed
	pods [numberedPods]struct {
		pod weak.Pointer[v1.Pod]
		id  objectID
	}
}

// clockOrigin turns the monotonic clock into Unix time. The queue's order must not change when the wall clock is set.
var clockOrigin = time.Now()

// Less calls the guest's Less. It has no way to fail, so during a fault the order is PrioritySort's.
func (g *Guest) Less(a, b fwk.QueuedEntityInfo) (less bool) {
	first, second := podOf(a), podOf(b)
	if first == nil || second == nil {
		return (&queuesort.PrioritySort{}).Less(a, b)
	}
	g.mu.Lock()
	defer g.unlockInQueue()
	err := g.invoke(&call{ctx: g.module.Context(), op: abi.Less}, func(e *abi.Encoder) {
		g.instance.writeQueued(e, a, first)
		g.instance.writeQueued(e, b, second)
	}, func(d *abi.Decoder) { less = d.Bool() })
	if err != nil {
		return (&queuesort.PrioritySort{}).Less(a, b)
	}
	return less
}

// podOf returns an entry's pod or, of a pod group, the member whose name comes first.
func podOf(entry fwk.QueuedEntityInfo) *v1.Pod {
	switch entry := entry.(type) {
	case *framework.QueuedPodInfo:
		return entry.Pod
	case framework.QueuedEntityInfo:
		return firstMember(entry)
	}
	return nil
}

func firstMember(group framework.QueuedEntityInfo) (first *v1.Pod) {
	group.ForEachPodInfo(func(member *framework.QueuedPodInfo) bool {
		if first == nil || member.Pod.Name < first.Name {
			first = member.Pod
		}
		return true
	})
	return first
}

func (in *instance) writeQueued(e *abi.Encoder, entry fwk.QueuedEntityInfo, pod *v1.Pod) {
	e.Uint(uint64(in.lendQueued(pod)))
	e.Bool(entry.Type() != fwk.PodKeyType)
	e.Int(int64(entry.GetPriority()))
	e.Len(entry.GetAttempts())
	e.Int(unixNano(entry.GetTimestamp()))
	if first := entry.GetInitialAttemptTimestamp(); first != nil {
		e.Int(unixNano(*first))
	} else {
		e.Int(0)
	}
}

func unixNano(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return clockOrigin.UnixNano() + int64(t.Sub(clockOrigin))
}

// lendQueued is lend under the number that the pod had in the last comparison, if that is still known.
func (in *instance) lendQueued(pod *v1.Pod) objectID {
	if in.queued == nil {
		in.queued = &queuedPods{seed: maphash.MakeSeed()}
	}
	known := &in.queued.pods[maphash.Comparable(in.queued.seed, pod)%numberedPods]
	if known.pod.Value() != pod {
		known.pod = weak.Make(pod)
		known.id = in.lend(pod)
		return known.id
	}
	in.objects.holdAgain(known.id, pod)
	in.running().lent = append(in.running().lent, known.id)
	return known.id
}
