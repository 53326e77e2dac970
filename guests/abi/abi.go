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

// Each Op's own arguments → its reply. Verdicts are a string of one u32 for each
// node, 0 for success or else a place, from 1, in the statuses that end the reply.
const (
	Init             Op = iota // configuration, lowest severity → status, Ops, list of (resource, actions, has a hint)
	Clone                      // the new cycle → nothing
	Allocated                  // → bytes allocated so far
	Hint                       // event's index, old and new (Kind, object) → status, whether to queue
	SignPod                    // → status, list of (key, JSON)
	PreEnqueue                 // → status
	PreFilter                  // number of nodes → status, whether it narrows, list of names
	AddPod                     // the other pod → status
	RemovePod                  // the other pod → status
	Filter                     // → verdicts, statuses
	PostFilter                 // for each node: false to repeat the last status, or true and a status → status, whether it nominates, name
	PreScore                   // number of nodes → status
	Score                      // → string of i64, verdicts, statuses
	NormalizeScore             // list of (name, int) → status, string of i64
	Reserve                    // node name → status
	Unreserve                  // node name → status
	Permit                     // node name → status, int nanoseconds
	PreBindPreFlight           // node name → status, whether it may run in parallel
	PreBind                    // node name → status
	Bind                       // node name → status
	PostBind                   // node name → status
)

var opNames = [...]string{"start-up", "Clone", "Stats", "QueueingHint", "SignPod", "PreEnqueue", "PreFilter",
	"AddPod", "RemovePod", "Filter", "PostFilter", "PreScore", "Score", "NormalizeScore",
	"Reserve", "Unreserve", "Permit", "PreBindPreFlight", "PreBind", "Bind", "PostBind"}

func (op Op) String() string { return opNames[op] }

// Ops is a set of [Op], one bit for each.
type Ops uint32

// Sets of calls that the host treats alike.
const (
	// Binding are the calls that follow the choice of a node.
	Binding Ops = 1<<Reserve | 1<<Unreserve | 1<<Permit | 1<<PreBindPreFlight | 1<<PreBind | 1<<Bind | 1<<PostBind
	// Choosing are the calls that choose a node.
	Choosing Ops = 1<<PreFilter | 1<<AddPod | 1<<RemovePod | 1<<Filter | 1<<PostFilter | 1<<PreScore | 1<<Score | 1<<NormalizeScore
	// SeeSnapshot are the calls during which the scheduler's snapshot stands still.
	SeeSnapshot = Choosing | 1<<Reserve | 1<<Permit
)

// Has reports whether op is in the set.
func (s Ops) Has(op Op) bool { return s&(1<<op) != 0 }

// Request is a call from the guest to the host.
type Request uint32

// Each Request's arguments → its reply. Nodes are runs and then a list of
// updates. A candidate is a slot and a list of pods to take off the node.
const (
	ObjectPart         Request = iota // object, Part → that part
	NodeInfoPart                      // slot, Part → that part
	CallNodes                         // → the nodes given to PreFilter or PreScore
	SnapshotNodes                     // → nodes
	SnapshotNode                      // name → nodes, one or none
	SnapshotSize                      // → number of nodes
	FeatureEnabled                    // name → bool
	Log                               // severity, message, list of keys and values →
	Event                             // pod, type, reason, action, note →
	WaitingPods                       // → list of pods
	AllowWaitingPod                   // UID → bool
	RejectWaitingPod                  // UID, message → bool
	RunFilterPlugins                  // list of one candidate → status
	RunPreScorePlugins                // list of candidates → status
	RunScorePlugins                   // list of candidates → status, list of (name, int)
)

// Part is a piece of an object or a NodeInfo that is sent on its own, or a mask of them.
type Part uint32

// The parts of an object. A map is a list of (key, value); resources are int
// milli-CPU, memory, ephemeral storage and pods, and a list of (name, int).
const (
	Proto        Part = 1 << iota // the whole object in protobuf, with no length before it
	Meta                          // pod: name, namespace, UID, node name, nominated node, scheduler, int priority; node: name, UID, unschedulable
	Labels                        // map
	Annotations                   // map
	Taints                        // list of (key, value, effect)
	NodeSelector                  // map
	Tolerations                   // list of (key, operator, value, effect, whether it has seconds, and then int seconds)
	Containers                    // init containers, then containers: lists of (name, image); list of image volumes' references
	Requests                      // resources
	Conditions                    // list of (type, status, reason)
	Gates                         // list of names
)

// The parts of a NodeInfo.
const (
	Node        Part = 1 << iota // object, and its Meta
	Pods                         // list of objects
	Requested                    // resources as requested, then with defaults for zero
	Allocatable                  // resources
	Images                       // list of (name, int size, int number of nodes)
	// Vacated, in an update, says that the slot's node is gone.
	Vacated
)

// Kind is the type of an object in a [Hint].
type Kind uint32

// The kinds. Of a KindOther only [Proto] can be asked for.
const (
	KindNone Kind = iota
	KindPod
	KindNode
	KindOther
)
