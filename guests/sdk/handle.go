package sdk

// Handle is the plugin's way to the scheduler. A test can embed it in a struct
// of its own and write only the methods that the plugin calls.
type Handle interface {
	// FeatureEnabled reports whether one of the scheduler's feature gates is on. One that Kubernetes has
	// removed is on if it had graduated. Any other name fails the call or, in the constructor, the guest's loading.
	FeatureEnabled(name string) bool
	// Log writes to the scheduler's log, unless severity is below the logSeverity argument.
	Log(severity Severity, message string, keysAndValues ...string)
	// Event records an event about a pod. eventType is "Normal" or "Warning".
	Event(pod *Pod, eventType, reason, action, note string)

	// Nodes returns all the nodes of the scheduler's snapshot. The snapshot, and
	// any NodeInfo, can be read from PreFilter to Permit, but not in Unreserve.
	Nodes() Nodes
	// Node returns one node of the snapshot, or nil.
	Node(name string) *NodeInfo

	// WaitingPods returns the pods that a Permit plugin has told to wait.
	WaitingPods() []*Pod
	// AllowWaitingPod ends this plugin's hold on a pod, and reports whether it was waiting.
	AllowWaitingPod(uid string) bool
	// RejectWaitingPod turns a pod away, and reports whether it was waiting.
	RejectWaitingPod(uid, message string) bool

	// RunFilterPlugins asks all the profile's filters, this plugin's too, about
	// the pod on a candidate. As in default preemption, it works on a clone of the
	// cycle's state, and counts the pods that are nominated to the node. Like the
	// next two, it can be called only from PostFilter; while it runs, so can the
	// plugin's other methods.
	RunFilterPlugins(candidate Candidate) *Status
	// RunPreScorePlugins prepares for RunScorePlugins.
	RunPreScorePlugins(candidates []Candidate) *Status
	// RunScorePlugins returns each candidate's weighted total from all the profile's scorers.
	RunScorePlugins(candidates []Candidate) ([]NodeScore, *Status)
}

// Listers looks up objects other than pods and nodes. The [Handle] of a running
// guest has these methods too: write handle.(sdk.Listers).
type Listers interface {
	// WatchSelectors has the scheduler keep track of Services, ReplicaSets, StatefulSets and
	// ReplicationControllers. A plugin that uses the next two methods calls it from its constructor.
	WatchSelectors()
	// ServiceSelectors returns the selectors of the Services in a namespace.
	ServiceSelectors(namespace string) []*Selector
	// ControllerSelector returns the selector of the pod's controller, or nil if it has none of those kinds.
	ControllerSelector(pod *Pod) *Selector
	// HasDeviceClass reports whether a DeviceClass provides an extended resource.
	HasDeviceClass(resource string) bool
}

// Candidate is a node as it would be without some of its pods.
type Candidate struct {
	Node    *NodeInfo
	Without []*Pod
}

// Severity is the importance of a log line.
type Severity uint32

// The severities.
const (
	SeverityInfo    Severity = 0
	SeverityWarning Severity = 1
	SeverityError   Severity = 2
)

// Nodes is a list of nodes that costs nothing until it is read.
type Nodes interface {
	Len() int
	List() []*NodeInfo
}

// NodeList is the [Nodes] for tests.
type NodeList []*NodeInfo

// Len implements Nodes.
func (l NodeList) Len() int { return len(l) }

// List implements Nodes.
func (l NodeList) List() []*NodeInfo { return l }
