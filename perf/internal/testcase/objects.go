package testcase

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// Objects builds the workload's objects, which are the caller's, though pods
// may share parts of their specs. It leaves out
// what only an API server can represent; see [Case.Needs].
func (tc *Case) Objects() (*apiobjects.Set, error) {
	b := objectsBuilder{apiobjects.NewBuilder()}
	steps := tc.untilMeasured()
	for i := range steps {
		s := &maker{step: &steps[i]}
		var err error
		switch {
		case s.Opcode == createNodes:
			err = b.addNodes(s, i)
		case s.Opcode == createNamespaces:
			err = b.addNamespaces(s)
		case s.Opcode == createPods:
			err = b.addPods(s, tc.awaited(i, len(steps)-1))
		case s.Opcode == createAny:
			err = b.addAny(s)
		case s.Opcode == churn && s.needs().APIServer == "":
			err = b.addChurn(s)
		case s.Opcode == updateAny && s.needs().APIServer == "":
			err = b.addUpdates(s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", s.pos.Where(), s.Opcode, err)
		}
	}
	return &b.Set, nil
}

// objectsBuilder adds the objects of each operation.
type objectsBuilder struct{ *apiobjects.Builder }

func (b *objectsBuilder) addNodes(s *maker, stepIndex int) error {
	nodes, err := inParallel(s.count, func(i int) (*v1.Node, error) { return s.node(0, i) })
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if s.NodeTemplatePath.Value == "" {
			node.GenerateName = fmt.Sprintf("node-%d-", stepIndex)
		}
		if err := b.Identify("Node", &node.ObjectMeta); err != nil {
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
			metav1.SetMetaDataLabel(&node.ObjectMeta, unique.LabelKey, string(b.UID()))
		}
	}
	return nil
}

func (b *objectsBuilder) addNamespaces(s *maker) error {
	for i := range s.count {
		namespace, err := decode(s, 0, i, func() *v1.Namespace { return &v1.Namespace{} })
		if err != nil {
			return err
		}
		if err := b.AddNamespace(fmt.Sprintf("%s-%d", s.Prefix, i), namespace); err != nil {
			return err
		}
	}
	return nil
}

func (b *objectsBuilder) addPods(s *maker, awaited bool) error {
	if err := b.AddNamespace(s.namespace, &v1.Namespace{}); err != nil {
		return err
	}
	pods, err := inParallel(s.count, s.pod)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if err := b.Identify("Pod", &pod.ObjectMeta); err != nil {
			return err
		}
	}
	switch {
	case s.measured:
		b.Pods = append(b.Pods, pods...)
	case awaited:
		b.WarmupPods = append(b.WarmupPods, pods...)
	default:
		b.PendingPods = append(b.PendingPods, pods...)
	}
	return nil
}

// addAny adds the nodes, namespaces or pods of a createAny, which makes them just
// as their template says. It does not wait for pods, so one without a node is pending.
func (b *objectsBuilder) addAny(s *maker) error {
	for i := range s.count {
		var err error
		switch s.templates[0].kind {
		case "Node":
			err = b.addAnyNode(s, i)
		case "Namespace":
			err = b.addAnyNamespace(s, i)
		case "Pod":
			err = b.addAnyPod(s, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *objectsBuilder) addAnyNode(s *maker, index int) error {
	node, err := s.node(0, index)
	if err != nil {
		return err
	}
	b.Nodes = append(b.Nodes, node)
	return b.Identify("Node", &node.ObjectMeta)
}

func (b *objectsBuilder) addAnyNamespace(s *maker, index int) error {
	namespace, err := decode(s, 0, index, func() *v1.Namespace { return &v1.Namespace{} })
	if err != nil {
		return err
	}
	return b.AddNamespace(cmp.Or(namespace.Name, namespace.GenerateName+b.Suffix()), namespace)
}

func (b *objectsBuilder) addAnyPod(s *maker, index int) error {
	pod, err := s.pod(index)
	if err != nil {
		return err
	}
	if pod.Spec.NodeName == "" {
		b.PendingPods = append(b.PendingPods, pod)
	} else {
		b.WarmupPods = append(b.WarmupPods, pod)
	}
	return errors.Join(b.AddNamespace(pod.Namespace, &v1.Namespace{}), b.Identify("Pod", &pod.ObjectMeta))
}

// inParallel makes count objects on all cores.
func inParallel[T any](count int, object func(index int) (T, error)) ([]T, error) {
	made := make([]T, count)
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() (err error) {
			for i := worker; i < count && err == nil; i += workers {
				made[i], err = object(i)
			}
			return err
		})
	}
	return made, group.Wait()
}
