package workload

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Scene is the objects of a workload as the API server would store them. Where
// scheduler_perf leaves a name or a UID to chance, a Scene has the same one every time.
type Scene struct {
	Nodes      []*v1.Node
	Namespaces []*v1.Namespace
	// WarmupPods are all that come before the measured Pods. A pod has a node
	// only if its template names one.
	WarmupPods, Pods []*v1.Pod
	// NodeChanges ends with the nodes that it started with, so that it can be
	// played in a loop. It is empty unless nodes churn.
	NodeChanges []NodeChange
}

// NodeChange adds or deletes a node.
type NodeChange struct {
	Node   *v1.Node
	Delete bool
}

// Scene builds the workload's objects, which are the caller's. It leaves out
// what only the cluster tier can represent; see [Workload.CycleObstacle].
func (w *Workload) Scene() (*Scene, error) {
	b := sceneBuilder{identities: newIdentities()}
	for i, step := range w.untilMeasured() {
		s := &maker{step: &step}
		var err error
		switch {
		case s.Opcode == createNodes:
			err = b.addNodes(s, i)
		case s.Opcode == createNamespaces:
			err = b.addNamespaces(s)
		case s.Opcode == createPods:
			err = b.addPods(s)
		case s.Opcode == churn && s.obstacle() == "":
			err = b.addChurn(s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", s.pos.Where(), s.Opcode, err)
		}
	}
	return &b.Scene, nil
}

type sceneBuilder struct {
	Scene
	*identities
}

func (b *sceneBuilder) addNodes(s *maker, stepIndex int) error {
	nodes, err := inParallel(s.count, func(i int) (*v1.Node, error) { return s.node(0, i) })
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if s.NodeTemplatePath.Value == "" {
			node.GenerateName = fmt.Sprintf("node-%d-", stepIndex)
		}
		if err := b.identify("node", &node.ObjectMeta); err != nil {
			return err
		}
		metav1.SetMetaDataLabel(&node.ObjectMeta, v1.LabelHostname, node.Name)
	}
	earlier := len(b.Nodes)
	b.Nodes = append(b.Nodes, nodes...)
	// scheduler_perf applies a strategy to the last nodes by name, be they the new ones or not.
	byName := slices.SortedFunc(slices.Values(b.Nodes), func(a, b *v1.Node) int { return cmp.Compare(a.Name, b.Name) })
	for i, node := range byName[earlier:] {
		switch label, unique := s.LabelNodePrepareStrategy, s.UniqueNodeLabelStrategy; {
		case s.NodeAllocatableStrategy != nil:
		case label != nil:
			metav1.SetMetaDataLabel(&node.ObjectMeta, label.LabelKey, label.LabelValues[i%len(label.LabelValues)])
		case unique != nil:
			metav1.SetMetaDataLabel(&node.ObjectMeta, unique.LabelKey, string(b.uid()))
		}
	}
	return nil
}

func (b *sceneBuilder) addNamespaces(s *maker) error {
	for i := range s.count {
		namespace, err := decode(s, 0, i, func() *v1.Namespace { return &v1.Namespace{} })
		if err != nil {
			return err
		}
		if err := b.addNamespace(fmt.Sprintf("%s-%d", s.Prefix, i), namespace); err != nil {
			return err
		}
	}
	return nil
}

// addNamespace adds a namespace unless there is one of that name.
func (b *sceneBuilder) addNamespace(name string, namespace *v1.Namespace) error {
	if b.taken[identity{kind: "namespace", name: name}] {
		return nil
	}
	namespace.Name = name
	admitNamespace(namespace)
	b.Namespaces = append(b.Namespaces, namespace)
	return b.identify("namespace", &namespace.ObjectMeta)
}

func (b *sceneBuilder) addPods(s *maker) error {
	if err := b.addNamespace(s.namespace, &v1.Namespace{}); err != nil {
		return err
	}
	pods, err := inParallel(s.count, s.pod)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if err := b.identify("pod", &pod.ObjectMeta); err != nil {
			return err
		}
	}
	if s.measured {
		b.Pods = append(b.Pods, pods...)
	} else {
		b.WarmupPods = append(b.WarmupPods, pods...)
	}
	return nil
}

// addChurn adds one turn of the mode recreate: Number nodes from each template come, and go again.
func (b *sceneBuilder) addChurn(s *maker) error {
	taken := maps.Clone(b.taken)
	defer func() { b.taken = taken }() // The names are free again afterwards.
	var added []NodeChange
	for range s.Number.Value {
		for t := range s.templates {
			node, err := s.node(t, 0)
			if err != nil {
				return err
			}
			// scheduler_perf carries on when a node cannot be created.
			if b.identify("node", &node.ObjectMeta) == nil {
				added = append(added, NodeChange{Node: node})
			}
		}
	}
	b.NodeChanges = append(b.NodeChanges, added...)
	for _, change := range added {
		b.NodeChanges = append(b.NodeChanges, NodeChange{Node: change.Node, Delete: true})
	}
	return nil
}

// inParallel makes count objects on all cores.
func inParallel[T any](count int, object func(index int) (T, error)) ([]T, error) {
	objects := make([]T, count)
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() (err error) {
			for i := worker; i < count && err == nil; i += workers {
				objects[i], err = object(i)
			}
			return err
		})
	}
	return objects, group.Wait()
}
