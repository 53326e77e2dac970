package drive

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"

	"github.com/schedbench/schedbench/internal/point"
)

// Sorts reports whether a plugin is enabled at QueueSort.
func (d *Driver) Sorts() bool { return len(d.queueSort) > 0 }

// Less reports whether the queue would take a before b. If no plugin sorts it, Kubernetes' default does, unmetered.
func (d *Driver) Less(a, b fwk.QueuedEntityInfo) bool {
	if !d.Sorts() {
		return (&queuesort.PrioritySort{}).Less(a, b)
	}
	d.Meter.Start()
	less := d.queueSort[0].Less(a, b)
	d.Meter.Stop(point.QueueSort)
	return less
}

// Queued returns a pod as the queue holds it.
func Queued(pod *v1.Pod, params framework.QueueingParams) *framework.QueuedPodInfo {
	// The queue, too, takes a pod whose affinity terms do not parse.
	info, _ := framework.NewPodInfo(pod)
	return &framework.QueuedPodInfo{PodInfo: info, QueueingParams: params}
}

// TakeActivated returns the pods that plugins have asked, in the cycle's state, to have activated. The
// scheduler does that after Permit and after PostBind, and only for a pod that has not been turned away.
func (c *Cycle) TakeActivated() []*v1.Pod {
	data, err := c.state.Read(framework.PodsToActivateKey)
	pods, ok := data.(*framework.PodsToActivate)
	if err != nil || !ok {
		return nil
	}
	pods.Lock()
	defer pods.Unlock()
	defer clear(pods.Map)
	return slices.Collect(maps.Values(pods.Map))
}
