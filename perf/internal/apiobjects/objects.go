// Package apiobjects is a workload's nodes and pods as the API server would store them, whichever
// source they come from. It admits and validates them with the server's own code.
package apiobjects

import (
	"cmp"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
	// Object is a Node, a Pod or a Service.
	Object Object
	Delete bool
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
	// APIServer is a reason for more than a [Set] can represent.
	APIServer string
}

// BeyondPlugin is either reason, or "".
func (n Needs) BeyondPlugin() string { return cmp.Or(n.APIServer, n.Scheduler) }
