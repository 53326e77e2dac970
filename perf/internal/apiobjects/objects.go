// Package apiobjects is a workload's objects as the API server would store them, whichever
// source they come from. It admits and validates them with the server's own code.
package apiobjects

import (
	"cmp"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Set is the objects of a workload. Where scheduler_perf
// leaves a name or a UID to chance, they have the same one every time.
type Set struct {
	Nodes      []*v1.Node
	Namespaces []*v1.Namespace
	// Others are the objects of every other kind that exist before the first pod comes, in the
	// order of their creation. Kubernetes' own kinds are typed. Custom resources and their
	// definitions are unstructured.
	Others []Object
	// WarmupPods are bound before the measured Pods come. A pod has a node only
	// if its template names one.
	WarmupPods, Pods []*v1.Pod
	// PendingPods come before the measured ones too, but nothing waits for them to bind.
	PendingPods []*v1.Pod
	// Churn has an entry for each operation that changes the cluster while pods are measured.
	Churn []Churn
	// Room is how many of Pods fit at a time.
	Room Room
	// Belongings has, by the UID of a measured pod, those of Others that were made for it: its volumes,
	// claims and pod group. No pod but measured ones uses them. Several pods may share one.
	Belongings map[types.UID][]Object
	// Replay is set for a workload with [Needs.Replay]. The fields above then say which objects there are, but not when.
	Replay *Replay
}

// PodTime turns a workload's changes per second into changes per pod, so that a slow arm
// meets no more of them than a fast one. It is about what a pod takes under scheduler_perf.
const PodTime = 5 * time.Millisecond

// Replay is a workload's operations in their order, to be played once on an empty cluster.
type Replay struct {
	// SetUp comes before the measured phase, which is Timed.
	SetUp, Timed []Operation
}

// Operation is some changes, and a wait for what they bring about.
type Operation struct {
	Changes []Change
	// Awaited are the pods that have to be bound before the next operation.
	Awaited []types.UID
}

// Churn is a list of changes that can be played in a loop without the cluster growing.
type Churn struct {
	// Changes is not empty.
	Changes []Change
	// Interval is the mean time between two changes under scheduler_perf.
	Interval time.Duration
}

// Change creates or replaces an object, or deletes it if it exists.
type Change struct {
	Object Object
	Delete bool
	// Graceful is set for a pod's deletion that respects its grace period and finalizers.
	// There is no kubelet, so a pod that has either stays as a terminating one.
	Graceful bool
}

// Renewed returns the change for one more pass of a churn. A pod that comes again is another pod, so it gets the UID.
func (c Change) Renewed(uid types.UID) Change {
	if pod, isPod := c.Object.(*v1.Pod); isPod && !c.Delete {
		again := *pod
		again.UID = uid
		c.Object = &again
	}
	return c
}

// Object is a Kubernetes object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Size is how large a workload is.
type Size struct {
	// Nodes leaves out those that churn adds.
	Nodes int
	// WarmupPods are created before the measured ones. Pods whose count is the
	// same parameter as that of the nodes or the measured pods, such as victims
	// for preemption, follow those and are left out.
	WarmupPods int
	// Pods are the measured pods of all phases, or 0 if their number cannot be known.
	Pods int
}

// Needs says why a workload takes more of Kubernetes than a plugin and the
// scheduler's cache. A field is "" if the workload can do without that part.
type Needs struct {
	// Scheduler is a reason for a scheduling queue and preemption.
	Scheduler string
	// Controllers is a reason for the claims and pod groups that the scheduler and its controllers keep up.
	Controllers string
	// Replay is a reason why the measured pods cannot be repeated in a steady cluster.
	Replay string
	// APIServer is a reason for more than a [Set] can represent.
	APIServer string
}

// BeyondPlugin is any of the reasons, or "".
func (n Needs) BeyondPlugin() string { return cmp.Or(n.BeyondScheduler(), n.Scheduler) }

// BeyondScheduler is any reason why a scheduler that is given a set's objects could not place its pods one by one, or "".
func (n Needs) BeyondScheduler() string { return cmp.Or(n.APIServer, n.Replay, n.Controllers) }

// Or fills the empty fields from other.
func (n Needs) Or(other Needs) Needs {
	return Needs{
		Scheduler:   cmp.Or(n.Scheduler, other.Scheduler),
		Controllers: cmp.Or(n.Controllers, other.Controllers),
		Replay:      cmp.Or(n.Replay, other.Replay),
		APIServer:   cmp.Or(n.APIServer, other.APIServer),
	}
}
