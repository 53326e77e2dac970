package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unique"

	jsonv2 "github.com/go-json-experiment/json"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// collection has a dump's objects by name. Of two with one name, the later counts.
type collection struct {
	nodes      map[string]*v1.Node
	namespaces map[string]*v1.Namespace
	classes    map[string]*schedulingv1.PriorityClass
	pods       map[types.NamespacedName]*pod
	// leftOut counts by [imported.Omission.What].
	leftOut map[string]int
}

func newCollection() *collection {
	return &collection{
		map[string]*v1.Node{}, map[string]*v1.Namespace{}, map[string]*schedulingv1.PriorityClass{}, map[types.NamespacedName]*pod{}, map[string]int{},
	}
}

func put[K comparable, V any](c *collection, objects map[K]*V, name K, o *V) {
	if objects[name] != nil {
		c.leftOut["earlier copies of objects that are given twice"]++
	}
	objects[name] = o
}

var errTooMany = fmt.Errorf("the dump is over the limit of %d nodes or %d pods; %s", imported.MaxNodes, imported.MaxPods, dumpLess)

func (c *collection) add(o *object) error {
	switch {
	case o.node != nil:
		put(c, c.nodes, o.node.Name, o.node)
	case o.namespace != nil:
		put(c, c.namespaces, o.namespace.Name, o.namespace)
	case o.priorityClass != nil:
		put(c, c.classes, o.priorityClass.Name, o.priorityClass)
	case o.pod != nil:
		put(c, c.pods, types.NamespacedName{Namespace: o.pod.Namespace, Name: o.pod.Name}, o.pod)
	default:
		c.leftOut["objects of the kind "+o.otherKind]++
	}
	if len(c.nodes) > imported.MaxNodes || len(c.pods) > imported.MaxPods {
		return errTooMany
	}
	return nil
}

// cluster sorts everything by name, so that the order of the dump makes no difference.
func (c *collection) cluster() (*imported.Cluster, error) {
	for name, node := range c.nodes {
		// Its kubelet has not reported yet, so no pod would fit.
		if len(node.Status.Capacity)+len(node.Status.Allocatable) == 0 {
			delete(c.nodes, name)
			c.leftOut["nodes with neither status.capacity nor status.allocatable"]++
		}
	}
	if len(c.nodes) == 0 {
		return nil, c.lacks("nodes")
	}
	cluster := &imported.Cluster{}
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
		for _, what := range p.lacks {
			c.leftOut[what]++
		}
		if _, listed := specIndex[p.spec]; !listed {
			var spec v1.PodSpec
			if err := jsonv2.Unmarshal([]byte(p.spec.Value()), &spec); err != nil {
				return nil, err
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
		if c.namespaces[p.Namespace] == nil {
			c.namespaces[p.Namespace] = &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}
		}
	}
	if len(cluster.Specs) == 0 {
		return nil, c.lacks("running or pending pod")
	}
	cluster.Nodes = sortedValues(c.nodes)
	cluster.Namespaces = sortedValues(c.namespaces)
	cluster.LeftOut = c.omissions()
	return cluster, nil
}

func (c *collection) omissions() (all []imported.Omission) {
	for _, what := range slices.Sorted(maps.Keys(c.leftOut)) {
		all = append(all, imported.Omission{What: what, Count: c.leftOut[what]})
	}
	return all
}

// lacks is the error for a dump without something that a workload needs.
func (c *collection) lacks(what string) error {
	for _, omission := range c.omissions() {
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
