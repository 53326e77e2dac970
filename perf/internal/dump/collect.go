package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unique"

	jsonv2 "github.com/go-json-experiment/json"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// collection has a dump's objects by name. Of two with one name, the later counts.
type collection struct {
	nodes      map[string]*v1.Node
	namespaces map[string]*v1.Namespace
	classes    map[string]*schedulingv1.PriorityClass
	pods       map[types.NamespacedName]*pod
	// others are of the other kinds that are always kept.
	others map[imported.Key]imported.Object
	// kinds has every kind in the dump. candidates and definitions are empty unless the user has named some.
	kinds       sets.Set[schema.GroupKind]
	candidates  []*candidate
	definitions map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition
	// leftOut counts by [imported.Omission.What].
	leftOut map[string]int
}

func newCollection() *collection {
	return &collection{
		nodes: map[string]*v1.Node{}, namespaces: map[string]*v1.Namespace{}, classes: map[string]*schedulingv1.PriorityClass{},
		pods: map[types.NamespacedName]*pod{}, others: map[imported.Key]imported.Object{}, kinds: sets.New[schema.GroupKind](),
		definitions: map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition{}, leftOut: map[string]int{},
	}
}

func put[K comparable, V any](c *collection, objects map[K]V, name K, o V) {
	if _, has := objects[name]; has {
		c.leftOut["earlier copies of objects that are given twice"]++
	}
	objects[name] = o
}

var errTooMany = fmt.Errorf("the dump is over the limit of %d nodes, %d pods or %d other objects; %s", imported.MaxNodes, imported.MaxPods, imported.MaxOthers, dumpLess)

func ofTheKind(kind schema.GroupKind) string { return "objects of the kind " + kind.String() }

func (c *collection) add(o *object) error {
	c.kinds.Insert(o.kind)
	switch {
	case o.node != nil:
		put(c, c.nodes, o.node.Name, o.node)
	case o.namespace != nil:
		put(c, c.namespaces, o.namespace.Name, o.namespace)
	case o.priorityClass != nil:
		put(c, c.classes, o.priorityClass.Name, o.priorityClass)
	case o.pod != nil:
		put(c, c.pods, types.NamespacedName{Namespace: o.pod.Namespace, Name: o.pod.Name}, o.pod)
	case o.other != nil:
		put(c, c.others, imported.KeyOf(o.other), o.other)
	default:
		c.leftOut[ofTheKind(o.kind)]++
	}
	if o.definition != nil {
		c.definitions[schema.GroupKind{Group: o.definition.Spec.Group, Kind: o.definition.Spec.Names.Kind}] = o.definition
	}
	if o.candidate != nil {
		c.candidates = append(c.candidates, o.candidate)
	}
	if len(c.nodes) > imported.MaxNodes || len(c.pods) > imported.MaxPods || len(c.others)+len(c.candidates) > imported.MaxOthers {
		return errTooMany
	}
	return nil
}

// cluster returns the cluster, and notes on what the user has asked to keep.
// It sorts everything by name, so that the order of the dump makes no difference.
func (c *collection) cluster(keep Keep) (*imported.Cluster, []string, error) {
	for name, node := range c.nodes {
		// Its kubelet has not reported yet, so no pod would fit.
		if len(node.Status.Capacity)+len(node.Status.Allocatable) == 0 {
			delete(c.nodes, name)
			c.leftOut["nodes with neither status.capacity nor status.allocatable"]++
		}
	}
	if len(c.nodes) == 0 {
		return nil, nil, c.lacks("nodes")
	}
	cluster := &imported.Cluster{Nodes: sortedValues(c.nodes)}
	c.addOthers(cluster)
	kindNotes, err := c.addNamed(cluster, keep)
	if err != nil {
		return nil, nil, err
	}
	if err := c.addPods(cluster); err != nil {
		return nil, nil, err
	}
	if len(cluster.Specs) == 0 {
		return nil, nil, c.lacks("running or pending pod")
	}
	for _, o := range cluster.Others() {
		c.needNamespace(o.GetNamespace())
	}
	cluster.Namespaces = sortedValues(c.namespaces)
	cluster.LeftOut = omissions(c.leftOut)
	fieldNotes := c.blankNamed(cluster, keep)
	var annotationNotes []string
	cluster.Blanked, annotationNotes = keep.annotations.survey(cluster)
	return cluster, slices.Concat(annotationNotes, kindNotes, fieldNotes), nil
}

func (c *collection) needNamespace(name string) {
	if name != "" && c.namespaces[name] == nil {
		c.namespaces[name] = &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
}

func compareKeys(a, b imported.Key) int {
	return cmp.Or(cmp.Compare(a.Kind.Group, b.Kind.Group), cmp.Compare(a.Kind.Kind, b.Kind.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (c *collection) addOthers(cluster *imported.Cluster) {
	for _, key := range slices.SortedFunc(maps.Keys(c.others), compareKeys) {
		switch o := c.others[key].(type) {
		case *storagev1.StorageClass:
			cluster.StorageClasses = append(cluster.StorageClasses, o)
		case *storagev1.CSIDriver:
			cluster.CSIDrivers = append(cluster.CSIDrivers, o)
		case *storagev1.CSINode:
			cluster.CSINodes = append(cluster.CSINodes, o)
		case *v1.PersistentVolumeClaim:
			cluster.Claims = append(cluster.Claims, o)
		case *v1.PersistentVolume:
			cluster.Volumes = append(cluster.Volumes, o)
		case *v1.Service:
			cluster.Services = append(cluster.Services, o)
		case *appsv1.ReplicaSet:
			cluster.ReplicaSets = append(cluster.ReplicaSets, o)
		case *appsv1.StatefulSet:
			cluster.StatefulSets = append(cluster.StatefulSets, o)
		case *v1.ReplicationController:
			cluster.ReplicationControllers = append(cluster.ReplicationControllers, o)
		}
	}
	if len(cluster.CSINodes) == 0 {
		// The scheduler would find the driver missing on every node.
		for _, driver := range cluster.CSIDrivers {
			driver.Spec.PreventPodSchedulingIfMissing = nil
		}
	}
}

// addPods comes after the other objects. A pod keeps only the owner and the claims that the cluster has.
func (c *collection) addPods(cluster *imported.Cluster) error {
	claims := newClaims(cluster)
	others := map[imported.Key]imported.Object{}
	for _, o := range cluster.Others() {
		others[imported.KeyOf(o)] = o
	}
	specIndex := map[unique.Handle[string]]int{}
	byName := func(a, b *pod) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) }
	for _, p := range slices.SortedFunc(maps.Values(c.pods), byName) {
		if p.dropped == "" && p.Node != "" && c.nodes[p.Node] == nil {
			p.dropped = "pods on nodes that the dump lacks"
		}
		if p.dropped != "" {
			c.leftOut[p.dropped]++
			continue
		}
		used := len(p.Claims)
		p.Claims = slices.DeleteFunc(p.Claims, func(use imported.ClaimUse) bool { return !claims.bind(p.Namespace, use.Claim) })
		p.lack("pods without their volume claims", len(p.Claims) < used)
		if _, found := imported.FindOwner(others, p.Pod); !found && p.Owner != nil {
			p.lack("pods without the controller by which they are spread", slices.Contains(spreadingOwners, p.Owner.Kind))
			p.Owner = nil
		}
		for _, what := range p.lacks {
			c.leftOut[what]++
		}
		if _, listed := specIndex[p.spec]; !listed {
			var spec v1.PodSpec
			if err := jsonv2.Unmarshal([]byte(p.spec.Value()), &spec); err != nil {
				return err
			}
			c.setPriority(&spec)
			specIndex[p.spec] = len(cluster.Specs)
			cluster.Specs = append(cluster.Specs, spec)
		}
		p.Spec = specIndex[p.spec]
		if p.Node != "" {
			cluster.Running = append(cluster.Running, p.Pod)
		} else {
			cluster.Pending = append(cluster.Pending, p.Pod)
		}
		c.needNamespace(p.Namespace)
	}
	c.leftOut["unbound claims that were given a volume"] = claims.provisioned
	return nil
}

// omissions lists the counts that are not 0.
func omissions(counts map[string]int) (all []imported.Omission) {
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if counts[what] > 0 {
			all = append(all, imported.Omission{What: what, Count: counts[what]})
		}
	}
	return all
}

// lacks is the error for a dump without something that a workload needs.
func (c *collection) lacks(what string) error {
	for _, omission := range omissions(c.leftOut) {
		what += fmt.Sprintf(" (left out: %s)", omission)
	}
	return fmt.Errorf("the dump has no %s; give the output of %s", what, howToDump)
}

func sortedValues[T any](objects map[string]*T) (sorted []T) {
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		sorted = append(sorted, *objects[name])
	}
	return sorted
}

// setPriority gives a pod that no API server has seen the priority of its class, or of the lowest default one.
func (c *collection) setPriority(spec *v1.PodSpec) {
	if spec.Priority != nil {
		return
	}
	for name, class := range c.classes {
		applies := name == spec.PriorityClassName || spec.PriorityClassName == "" && class.GlobalDefault
		if applies && (spec.Priority == nil || class.Value < *spec.Priority) {
			spec.Priority = &class.Value
		}
	}
}
