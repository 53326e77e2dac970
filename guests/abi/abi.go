// Package abi is the wire format between the wasm plugin and a guest built on
// the SDK. Both sides compile it. A guest's author has no need of it; the
// author of an SDK for another language has.
//
// The host writes a request into the guest's inbox and calls [ExportCall] with
// an [Op]. Pods and nodes travel as numbers. The guest asks for each [Part] of
// one with a [Request] when it first needs it, and keeps it until the host
// says that it has changed.
//
// A request to the guest is:
//
//	runs              the nodes that the call is about
//	list of uint      cycles that have ended
//	list of update    nodes that have changed: slot, Part mask of what to forget
//	uint, uint        cycle and pod, or 0 where the Op has none
//	...               the Op's own arguments
//
// u32 and i64 are little-endian; uint and int are varints as in encoding/binary;
// a string or a list is a uint length and then its elements. A status is a
// uint code and a list of strings. The guest keeps each node in a numbered slot,
// and runs are a u32 n and then n runs of slots, each a u32 first and a u32 length.
//
// Parts are the fields that plugins read for every node. Any other field of any object
// is read by its path, with [ObjectField], and needs no number and no code in the host.
//
// Every number here is compiled into guests, so it never changes: a new Op or
// Request takes the next free one. The folder testdata has the numbers
// and example messages as JSON, for testing an SDK in any language.
package abi

// The names of the interface. A change that old guests cannot follow gets new ones.
const (
	// ExportInbox is (size i32) → address i32. The buffer lasts until the next call of it.
	ExportInbox = "schedbench_v1_inbox"
	// ExportCall is (Op i32, length i32) → i64: the reply's address in the high half, its length in the low.
	ExportCall = "schedbench_v1_call"

	// ImportModule holds the two imports.
	ImportModule = "schedbench/v1"
	// ImportRequest is (Request, address, length, buffer, limit i32) → length i32.
	// It writes the reply only if it fits.
	ImportRequest = "request"
	// ImportReread is (buffer i32). It writes the reply that did not fit.
	ImportReread = "reread"
)

// Op is a call from the host to the guest.
type Op uint32

// Each Op's own arguments → its reply. The reply to Filter and Score ends with a
// list of statuses. Before it, the status indexes are a string of one u32 for
// each node: 0 for success, or else an index into that list, counting from 1.
// A guest declines a Filter of several nodes with an empty string and an empty list.
const (
	Init             Op = 0  // configuration, lowest severity → status, Ops, list of (resource, actions, has a hint)
	Clone            Op = 1  // the new cycle → nothing
	Allocated        Op = 2  // → bytes allocated so far
	Hint             Op = 3  // event's index, old and new (Kind, object) → status, whether to queue
	SignPod          Op = 4  // → status, list of (key, JSON)
	PreEnqueue       Op = 5  // → status
	PreFilter        Op = 6  // number of nodes → status, whether it narrows, list of names
	AddPod           Op = 7  // the other pod → status
	RemovePod        Op = 8  // the other pod → status
	Filter           Op = 9  // → status indexes, statuses
	PostFilter       Op = 10 // for each node: false to repeat the last status, or true and a status → status, whether it nominates, name
	PreScore         Op = 11 // number of nodes → status
	Score            Op = 12 // → string of i64, status indexes, statuses
	NormalizeScore   Op = 13 // list of (name, int) → status, string of i64
	Reserve          Op = 14 // node name → status
	Unreserve        Op = 15 // node name → status
	Permit           Op = 16 // node name → status, int nanoseconds
	PreBindPreFlight Op = 17 // node name → status, whether it may run in parallel
	PreBind          Op = 18 // node name → status
	Bind             Op = 19 // node name → status
	PostBind         Op = 20 // node name → status
	LiveHeap         Op = 21 // → bytes in use after a garbage collection; optional, and made only if Init's Ops has it
	// NormalizeNodes is NormalizeScore without the names, which are those of the call's nodes. It
	// is optional: the host makes it in NormalizeScore's place where it can, if Init's Ops has both.
	NormalizeNodes Op = 22 // string of i64 → status, string of i64
	// Collector describes the guest's garbage collector. It is optional, and made only if Init's Ops has it.
	Collector Op = 23 // → collections that have ended, the heap's size by which the next is to end or 0 for never
	// Changed is made to a guest that has requested [Watch]. An object that is gone has KindNone.
	Changed Op = 24 // list of (the watch's index, namespace, name, Kind, object) → nothing
	// Tick is made to a guest that has requested [SetPeriod].
	Tick Op = 25 // → nothing
	// Less orders the queue. An entry is its pod, whether it stands for a pod group, int priority,
	// attempts, and the int Unix nanoseconds at which it was queued, and at which it first was, or 0.
	Less Op = 26 // two entries → whether the first comes before the second
)

var opNames = [...]string{
	Init:             "start-up",
	Clone:            "Clone",
	Allocated:        "Stats",
	Hint:             "QueueingHint",
	SignPod:          "SignPod",
	PreEnqueue:       "PreEnqueue",
	PreFilter:        "PreFilter",
	AddPod:           "AddPod",
	RemovePod:        "RemovePod",
	Filter:           "Filter",
	PostFilter:       "PostFilter",
	PreScore:         "PreScore",
	Score:            "Score",
	NormalizeScore:   "NormalizeScore",
	Reserve:          "Reserve",
	Unreserve:        "Unreserve",
	Permit:           "Permit",
	PreBindPreFlight: "PreBindPreFlight",
	PreBind:          "PreBind",
	Bind:             "Bind",
	PostBind:         "PostBind",
	LiveHeap:         "LiveHeap",
	NormalizeNodes:   "NormalizeNodes",
	Collector:        "Collector",
	Changed:          "Changed",
	Tick:             "Tick",
	Less:             "QueueSort",
}

// String returns the name by which errors refer to the call.
func (op Op) String() string { return opNames[op] }

// Ops is a set of [Op], one bit for each.
type Ops uint32

// Sets of calls that the host treats alike.
const (
	// Binding are the calls that follow the choice of a node.
	Binding Ops = 1<<Reserve | 1<<Unreserve | 1<<Permit | 1<<PreBindPreFlight | 1<<PreBind | 1<<Bind | 1<<PostBind
	// Choosing are the calls that choose a node.
	Choosing Ops = 1<<PreFilter | 1<<AddPod | 1<<RemovePod | 1<<Filter | 1<<PostFilter | 1<<PreScore | 1<<Score | 1<<NormalizeScore
	// SeeSnapshot are the calls during which the scheduler does not write to its snapshot.
	SeeSnapshot = Choosing | 1<<Reserve | 1<<Permit
)

// Has reports whether op is in the set.
func (s Ops) Has(op Op) bool { return s&(1<<op) != 0 }

// Request is a call from the guest to the host.
type Request uint32

// Each Request's arguments → its reply. Nodes are runs and then a list of
// updates. A candidate is a node (by slot) and the list of pods to remove from
// it before filtering or scoring, as preemption does.
const (
	ObjectPart         Request = 0  // object, Part → that part
	NodeInfoPart       Request = 1  // slot, Part → that part
	CallNodes          Request = 2  // → the nodes given to PreFilter or PreScore
	SnapshotNodes      Request = 3  // → nodes
	SnapshotNode       Request = 4  // name → nodes, one or none
	SnapshotSize       Request = 5  // → number of nodes
	FeatureEnabled     Request = 6  // name → bool
	Log                Request = 7  // severity, message, list of keys and values →
	Event              Request = 8  // pod, type, reason, action, note →
	WaitingPods        Request = 9  // → list of pods
	AllowWaitingPod    Request = 10 // UID → bool
	RejectWaitingPod   Request = 11 // UID, message → bool
	RunFilterPlugins   Request = 12 // list of one candidate → status
	RunPreScorePlugins Request = 13 // list of candidates → status
	RunScorePlugins    Request = 14 // list of candidates → status, list of (name, int)
	WatchSelectors     Request = 15 // → ; only during Init, and needed for the next two
	ServiceSelectors   Request = 16 // namespace → list of selectors, one for each Service that has one
	ControllerSelector Request = 17 // pod → the selector of its ReplicaSet, StatefulSet or ReplicationController, if any
	HasDeviceClass     Request = 18 // name of an extended resource → whether a DeviceClass provides it
	AskAgain           Request = 19 // int nanoseconds → ; during PreBind or Bind, whose reply Wait then has the call made again after that time
	// Try makes another request, whose refusal then does not end the call. The request's number comes last.
	Try Request = 20 // that request's arguments, one byte with its number → its reply, one byte for whether it was answered

	ObjectField Request = 21 // object, list of keys → the value at that path, which starts with its ValueKind
	ObjectJSON  Request = 22 // object → the whole object in JSON, with no length before it
	Activate    Request = 23 // list of pods →

	// These four can be made only during Init.
	Watch            Request = 24 // resource, whether only pods without a node → ; watches are numbered from 0
	WatchNominations Request = 25 // → ; needed for the part NominatedPods
	SetPeriod        Request = 26 // int nanoseconds →
	EnablePreemption Request = 27 // → ; needed for the next two

	FindVictims Request = 28 // list of candidates, how many are enough or 0 → status, list of (candidate's index, list of pods, budget violations)
	Preempt     Request = 29 // list of candidates, and an int score for each → status, whether it nominates, name
)

// ValueKind starts a value in the answer to [ObjectField].
type ValueKind uint32

// The kinds of value, which are JSON's, and what follows each.
const (
	NullValue   ValueKind = 0 // nothing
	BoolValue   ValueKind = 1 // bool
	IntValue    ValueKind = 2 // int
	FloatValue  ValueKind = 3 // uint: the 64 bits of IEEE 754
	StringValue ValueKind = 4 // string
	ListValue   ValueKind = 5 // list of values
	MapValue    ValueKind = 6 // list of (key, value), sorted by key
)

// Part is a piece of an object or a NodeInfo that is sent on its own, or a mask of them.
type Part uint32

// The parts of an object. A map is a list of (key, value); resources are int
// milli-CPU, memory, ephemeral storage and pods, and a list of (name, int).
const (
	Proto        Part = 1 << 0  // the whole object in protobuf, with no length before it
	Meta         Part = 1 << 1  // pod: name, namespace, UID, node name, nominated node, scheduler, int priority; node: name, UID, unschedulable
	Labels       Part = 1 << 2  // map
	Annotations  Part = 1 << 3  // map
	Taints       Part = 1 << 4  // list of (key, value, effect)
	NodeSelector Part = 1 << 5  // map
	Tolerations  Part = 1 << 6  // list of (key, operator, value, effect, whether it has seconds, and then int seconds)
	Containers   Part = 1 << 7  // init containers, then containers: lists of (name, image); list of image volumes' references
	Requests     Part = 1 << 8  // resources
	Conditions   Part = 1 << 9  // list of (type, status, reason)
	Gates        Part = 1 << 10 // list of names
)

// More parts of an object: Capacity is a node's, and the others are a pod's.
//
//	requirement  key, Operator, list of values
//	selector     whether there is one, and then a list of requirements; matchLabels come as In
//	node term    list of requirements on labels, list of requirements on fields
//	pod term     selector, list of namespaces, selector of namespaces, topology key
//	pod terms    list of required pod terms, list of preferred (int weight, pod term)
//	quantities   list of (resource's name, int thousandths of its unit, at most 2⁶³-1)
const (
	Identity          Part = 1 << 11 // namespace, whether it is being deleted, map of labels
	Times             Part = 1 << 12 // of creation, then of deletion: whether it is set, and then int Unix seconds
	NodeAffinity      Part = 1 << 13 // whether any is required, and then a list of node terms; list of preferred (int weight, node term)
	PodAffinity       Part = 1 << 14 // pod terms of affinity, then of anti-affinity
	Spread            Part = 1 << 15 // list of (topology key, int maxSkew, int minDomains, whether DoNotSchedule, whether it honours node affinity, and taints, selector, list of matchLabelKeys), with defaults filled in
	ContainerRequests Part = 1 << 16 // init containers, then containers: lists of (whether a sidecar, quantities); the pod's own quantities; those of its overhead
	ContainerLimits   Part = 1 << 17 // the same for limits
	Ports             Part = 1 << 18 // list of (container's name, whether it ends before the pod starts, protocol, host IP, int host port, int container port)
	Capacity          Part = 1 << 19 // resources of status.capacity, then of status.allocatable
)

// Operator is how a requirement compares a label with its values.
type Operator uint32

// The operators. A requirement on labels that Kubernetes rejects is sent with UnknownOperator, which matches nothing.
const (
	In              Operator = 0
	NotIn           Operator = 1
	Exists          Operator = 2
	DoesNotExist    Operator = 3
	Gt              Operator = 4
	Lt              Operator = 5
	UnknownOperator Operator = 6
)

// The parts of a NodeInfo.
const (
	Node        Part = 1 << 0 // object, and its Meta
	Pods        Part = 1 << 1 // list of objects
	Requested   Part = 1 << 2 // resources as requested, then with defaults for zero
	Allocatable Part = 1 << 3 // resources
	Images      Part = 1 << 4 // list of (name, int size, int number of nodes)
	// Vacated, in an update, says that the slot's node is gone.
	Vacated   Part = 1 << 5
	PodCount  Part = 1 << 6 // uint
	UsedPorts Part = 1 << 7 // list of (protocol, host IP, int port)
	// NominatedPods are as they were when the cycle began.
	NominatedPods Part = 1 << 8 // list of objects
)

// Kind is the type of an object in a [Hint] or a [Changed].
type Kind uint32

// The kinds. The only [Part] of a KindOther is [Proto], and a KindCustom has none.
const (
	KindNone   Kind = 0
	KindPod    Kind = 1
	KindNode   Kind = 2
	KindOther  Kind = 3
	KindCustom Kind = 4
)
