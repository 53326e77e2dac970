// Package sdk is for writing scheduler plugins that run as WebAssembly guests.
//
// A guest is a main package. Its plugin is a type with the methods of one or
// more of the interfaces below, which follow the scheduling framework's own,
// and an init function hands its constructor to [Register]:
//
//	func init() { sdk.Register(New) }
//	func main() {}
//
// Build it with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o mine.wasm .
//
// Without wasm the plugin is ordinary Go: a test makes its arguments with
// [NewPod] and [NewNodeInfo] and calls its methods.
//
// One plugin value serves all pods, and its methods never run at the same time.
// Filter and Score run for many nodes in one go, also for some that the
// scheduler then does not ask about, so they should have no side effects.
//
// A guest runs only while the scheduler is calling it. Goroutines that a method starts run before
// its call ends, until they finish or block. One that is still blocked then, like a timer's
// function, goes on during some later call, so it needs a lock for what it shares with the methods.
// If it reads a pod or a node that is no longer current, it is ended as by runtime.Goexit,
// and the scheduler logs a fault. No pod pays for that.
package sdk

import "time"

// StateData is what a plugin remembers about one pod's cycle.
type StateData interface {
	// Clone returns a copy that can be changed without changing the original.
	// Data that never changes can return itself.
	Clone() StateData
}

// CycleState lasts from a pod's PreFilter to the end of its binding.
// Preemption works on clones of it.
type CycleState struct {
	// Data is the plugin's to set. It starts as nil.
	Data StateData
}

// QueuedPod is an entry of the scheduling queue. It holds only during the call.
type QueuedPod struct {
	// Pod is, for one of Kubernetes' own pod groups, the member whose name comes first.
	Pod      *Pod
	IsGroup  bool
	Priority int32
	Attempts int
	// QueuedUnixNano is when it last entered the queue, and FirstQueuedUnixNano when it first did, or 0.
	QueuedUnixNano, FirstQueuedUnixNano int64
}

// QueueSortPlugin orders the queue, in the place of PrioritySort. Less runs under the queue's
// lock, some twenty times for each pod of a long queue. What it has read of a pod mostly stays in the guest.
type QueueSortPlugin interface {
	Less(a, b *QueuedPod) bool
}

// PeriodicPlugin is called even when no pod comes.
type PeriodicPlugin interface {
	// Period is the pause between two calls of Tick, at least 10 ms. It is asked for once.
	Period() time.Duration
	Tick()
}

// PreEnqueuePlugin can keep a pod out of the scheduling queue.
type PreEnqueuePlugin interface {
	PreEnqueue(pod *Pod) *Status
}

// EnqueueExtensions names the events after which a pod that the plugin
// rejected is worth another try. Without it, every event is.
type EnqueueExtensions interface {
	EventsToRegister() []ClusterEvent
}

// SignPlugin tells which pods the plugin treats alike. A plugin that filters
// or scores and does not sign turns off the scheduler's opportunistic batching.
type SignPlugin interface {
	SignPod(pod *Pod) ([]SignFragment, *Status)
}

// PreFilterPlugin runs first in a cycle. It can narrow the cycle to some nodes,
// where nil means all, and Filter then sees only those. [Skip] leaves out Filter, AddPod and RemovePod.
type PreFilterPlugin interface {
	PreFilter(state *CycleState, pod *Pod, nodes Nodes) (nodeNames []string, status *Status)
}

// PreFilterExtensions keeps the state true while preemption and nomination try
// a node with one pod more or less.
type PreFilterExtensions interface {
	AddPod(state *CycleState, pod, added *Pod, node *NodeInfo) *Status
	RemovePod(state *CycleState, pod, removed *Pod, node *NodeInfo) *Status
}

// FilterPlugin decides whether a pod can run on a node.
type FilterPlugin interface {
	Filter(state *CycleState, pod *Pod, node *NodeInfo) *Status
}

// NodeStatus is why a node was found unfit.
type NodeStatus struct {
	Node   *NodeInfo
	Status *Status
}

// Nomination sets a pod's nominated node or, with no name, clears it.
type Nomination struct{ NodeName string }

// PostFilterPlugin runs when no node fits. A nil nomination leaves the pod's as it is.
type PostFilterPlugin interface {
	PostFilter(state *CycleState, pod *Pod, nodes []NodeStatus) (*Nomination, *Status)
}

// PreScorePlugin sees the nodes that passed the filters. [Skip] leaves out Score.
type PreScorePlugin interface {
	PreScore(state *CycleState, pod *Pod, nodes Nodes) *Status
}

// MaxScore is the highest score, after normalisation. The lowest is 0.
const MaxScore int64 = 100

// ScorePlugin ranks a node.
type ScorePlugin interface {
	Score(state *CycleState, pod *Pod, node *NodeInfo) (int64, *Status)
}

// NodeScore is a node's name and its score.
type NodeScore struct {
	Name  string
	Score int64
}

// ScoreExtensions changes the plugin's scores in place once all are known.
type ScoreExtensions interface {
	NormalizeScore(state *CycleState, pod *Pod, scores []NodeScore) *Status
}

// ReservePlugin claims something for a pod on its chosen node. Unreserve runs
// if Reserve or any later step fails. It may run twice, or without Reserve.
type ReservePlugin interface {
	Reserve(state *CycleState, pod *Pod, nodeName string) *Status
	Unreserve(state *CycleState, pod *Pod, nodeName string)
}

// PermitPlugin can hold a pod back: [Wait] keeps it waiting until
// [Handle.AllowWaitingPod], [Handle.RejectWaitingPod] or the timeout.
type PermitPlugin interface {
	Permit(state *CycleState, pod *Pod, nodeName string) (status *Status, timeout time.Duration)
}

// PreBindPlugin runs before a pod is bound. To wait for something, it returns [AskAgain].
type PreBindPlugin interface {
	PreBind(state *CycleState, pod *Pod, nodeName string) *Status
}

// PreBindPreFlightPlugin is a [PreBindPlugin] that can answer [Skip] to leave out PreBind.
type PreBindPreFlightPlugin interface {
	PreBindPlugin
	PreBindPreFlight(state *CycleState, pod *Pod, nodeName string) (allowParallel bool, status *Status)
}

// BindPlugin decides on a binding. A guest cannot reach the API server, so on
// success the host binds the pod for it. [Skip] leaves the pod to the next binder.
type BindPlugin interface {
	Bind(state *CycleState, pod *Pod, nodeName string) *Status
}

// PostBindPlugin learns that a pod was bound.
type PostBindPlugin interface {
	PostBind(state *CycleState, pod *Pod, nodeName string)
}

// Register names the guest's constructor. Call it once, from an init function.
// The constructor gets the guestConfig argument, and runs for each new instance;
// its error stops the scheduler from starting.
func Register[P any](constructor func(config []byte, handle Handle) (P, error)) {
	register(func(config []byte, handle Handle) (any, error) { return constructor(config, handle) })
}
