package sdk

// ClusterEvent is a change after which a rejected pod may fit.
type ClusterEvent struct {
	Resource EventResource
	Actions  Action
	// Hint, if set, tells whether one such change is worth another try of pod.
	// An error is logged and counts as yes.
	Hint func(pod *Pod, change Change) (queue bool, err error)
}

// Change is an object before and after an event. Old is nil when it was added
// and New when it was deleted, and both for a custom resource that the argument watch does
// not name. The typed fields are set for pods and nodes; read other kinds with a [Path] or [Decode].
type Change struct {
	Old, New         *Object
	OldPod, NewPod   *Pod
	OldNode, NewNode *Node
}

// EventResource is a kind of object, as the scheduling framework spells it:
// one of these, a name such as "storage.k8s.io/CSINode", or a custom resource as in [Cluster.Watch].
type EventResource string

// The commonest resources. TargetPod is the rejected pod itself.
const (
	ResourcePod            EventResource = "Pod"
	ResourceAssignedPod    EventResource = "AssignedPod"
	ResourceUnscheduledPod EventResource = "UnscheduledPod"
	ResourceTargetPod      EventResource = "TargetPod"
	ResourceNode           EventResource = "Node"
	ResourceAny            EventResource = "*"
)

// Action is a set of kinds of change.
type Action uint32

// The actions, with the scheduling framework's meaning.
const (
	Add                                Action = 1 << 0
	Delete                             Action = 1 << 1
	UpdateNodeAllocatable              Action = 1 << 2
	UpdateNodeLabel                    Action = 1 << 3
	UpdateNodeTaint                    Action = 1 << 4
	UpdateNodeCondition                Action = 1 << 5
	UpdateNodeAnnotation               Action = 1 << 6
	UpdateNodeDeclaredFeature          Action = 1 << 7
	UpdateNodePreemptionPolicy         Action = 1 << 8
	UpdatePodLabel                     Action = 1 << 9
	UpdatePodScaleDown                 Action = 1 << 10
	UpdatePodScaleUp                   Action = 1 << 11
	UpdatePodToleration                Action = 1 << 12
	UpdatePodSchedulingGatesEliminated Action = 1 << 13
	UpdatePodGeneratedResourceClaim    Action = 1 << 14

	All    Action = 1<<15 - 1
	Update        = All &^ (Add | Delete)
)
