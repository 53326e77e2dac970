// Package imported is a user's cluster as `schedbench import` stores it.
//
// Package dump makes a [Cluster] from kubectl's output, and [Folder.Store]
// stores it in a folder. Package workload has [Open] read it again, sets its
// size with [Cluster.Scaled], and takes the pods to measure from [Cluster.Draw].
package imported

import (
	"fmt"
	"iter"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The limits are twice the largest cluster that Kubernetes supports.
const (
	MaxNodes = 10_000
	MaxPods  = 300_000
	// MaxOthers leaves room for a claim, a volume and a controller for each pod.
	MaxOthers = 1_000_000
)

// Cluster is what bears on scheduling in a cluster. It is not changed once it is made.
type Cluster struct {
	// Scheduler, if set, is the one whose pods the user chose to measure.
	Scheduler string `json:"schedulerName"`
	// LeftOut counts what the dump had and the cluster lacks.
	LeftOut []Omission `json:"leftOut"`
	// Blanked counts, by their key, the annotations that have only the size of their value.
	Blanked []Omission `json:"blankedAnnotations"`
	// BlankedFields counts, by their kind and path, the values in Kept that have a stand-in.
	BlankedFields []Omission `json:"blankedFields,omitempty"`

	Namespaces []v1.Namespace `json:"namespaces"`
	Nodes      []v1.Node      `json:"nodes"`
	// Specs has each of the pods' specs once, without a node.
	Specs []v1.PodSpec `json:"specs"`
	// Running pods have a node, and Pending ones have none.
	Running []Pod `json:"running"`
	Pending []Pod `json:"pending"`

	// The in-tree plugins read these kinds.
	StorageClasses         []*storagev1.StorageClass   `json:"storageClasses,omitempty"`
	CSIDrivers             []*storagev1.CSIDriver      `json:"csiDrivers,omitempty"`
	CSINodes               []*storagev1.CSINode        `json:"csiNodes,omitempty"`
	Claims                 []*v1.PersistentVolumeClaim `json:"claims,omitempty"`
	Volumes                []*v1.PersistentVolume      `json:"volumes,omitempty"`
	Services               []*v1.Service               `json:"services,omitempty"`
	ReplicaSets            []*appsv1.ReplicaSet        `json:"replicaSets,omitempty"`
	StatefulSets           []*appsv1.StatefulSet       `json:"statefulSets,omitempty"`
	ReplicationControllers []*v1.ReplicationController `json:"replicationControllers,omitempty"`

	// Kept are the objects of the kinds that the user named, and Definitions has one for each custom kind among them.
	Definitions []*unstructured.Unstructured `json:"definitions,omitempty"`
	Kept        []*unstructured.Unstructured `json:"kept,omitempty"`
}

// Omission is a count of things that are not represented.
type Omission struct {
	// What names them in the plural, as in "finished pods".
	What  string `json:"what"`
	Count int    `json:"count"`
}

func (o Omission) String() string { return fmt.Sprintf("%s: %d", o.What, o.Count) }

// Pod is a pod that shares its spec with others.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Node      string `json:"node,omitempty"`
	// Spec is an index in [Cluster.Specs].
	Spec int `json:"spec"`
	// PerNode marks a static pod or one of a DaemonSet, which belongs to its node.
	PerNode bool `json:"perNode,omitempty"`
	// Terminating marks a pod that is being deleted, and still holds its place on a node.
	Terminating bool              `json:"terminating,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Owner       *Owner            `json:"owner,omitempty"`
	Claims      []ClaimUse        `json:"claims,omitempty"`
}

// Object returns a pod as an API object, which shares its maps and lists with the cluster.
// It has no owner, since that takes the owner's UID.
func (c *Cluster) Object(p Pod) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, Labels: p.Labels, Annotations: p.Annotations},
		Spec:       c.Specs[p.Spec],
	}
	pod.Spec = p.InSpec(pod.Spec)
	if p.Terminating {
		pod.DeletionTimestamp = new(deletionTime)
	}
	return pod
}

// InSpec returns a shared spec with the pod's own node and claims.
func (p Pod) InSpec(spec v1.PodSpec) v1.PodSpec {
	spec.NodeName = p.Node
	spec.Volumes = withClaims(spec.Volumes, p.Claims)
	return spec
}

// deletionTime stands for that of any terminating pod.
var deletionTime = metav1.Date(2026, time.July, 1, 0, 0, 0, 0, time.UTC)

// Annotations yields those of each object other than the namespaces.
func (c *Cluster) Annotations() iter.Seq[map[string]string] {
	return func(yield func(map[string]string) bool) {
		for i := range c.Nodes {
			if !yield(c.Nodes[i].Annotations) {
				return
			}
		}
		for _, p := range slices.Concat(c.Running, c.Pending) {
			if !yield(p.Annotations) {
				return
			}
		}
		for _, o := range c.Others() {
			// A definition has none of the user's.
			if KindOf(o) != DefinitionKind && !yield(o.GetAnnotations()) {
				return
			}
		}
	}
}
