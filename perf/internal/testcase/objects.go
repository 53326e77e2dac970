package testcase

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// Objects builds the workload's objects, which are the caller's, though pods
// may share parts of their specs. It leaves out
// what only an API server can represent; see [Case.Needs].
func (tc *Case) Objects() (*apiobjects.Set, error) {
	b := objectsBuilder{Builder: apiobjects.NewBuilder(), volumes: map[types.UID][]apiobjects.Object{}, csiNodes: map[string]*storagev1.CSINode{}}
	if tc.Needs().Replay != "" {
		b.replay = &replayWriter{builder: b.Builder, pods: map[types.UID]*v1.Pod{}}
		b.Replay = &b.replay.Replay
	}
	steps := tc.untilMeasured()
	for i := range steps {
		s := &maker{step: &steps[i]}
		var err error
		switch s.Opcode {
		case createNodes:
			err = b.addNodes(s, i)
		case createNamespaces:
			err = b.addNamespaces(s)
		case createPods:
			err = b.addPods(s, tc.awaited(i, len(steps)-1))
		case createAny, createPodGroups, createResourceClaims:
			err = b.addAny(s)
			b.bindClaims()
		case allocResourceClaims:
			err = b.allocateClaims(s)
		case churn:
			err = b.addChurn(s)
		case updateAny:
			err = b.addUpdates(s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", s.pos.Where(), s.Opcode, err)
		}
		if b.replay != nil {
			b.replay.endOperation(s.step)
		}
	}
	b.findBelongings()
	return &b.Set, nil
}

// objectsBuilder adds the objects of each operation.
type objectsBuilder struct {
	*apiobjects.Builder
	// replay is set if the workload needs one.
	replay *replayWriter
	// volumes has the claim and the volume that createPods has made for a pod.
	volumes  map[types.UID][]apiobjects.Object
	csiNodes map[string]*storagev1.CSINode
}

// record notes for the replay, if there is one, that an object has just been created or changed.
func (b *objectsBuilder) record(object apiobjects.Object) {
	if b.replay != nil {
		b.replay.put(object)
	}
}

// addNamespace adds a namespace unless there is one of that name.
func (b *objectsBuilder) addNamespace(name string, namespace *v1.Namespace) error {
	before := len(b.Namespaces)
	err := b.AddNamespace(name, namespace)
	if len(b.Namespaces) > before {
		b.record(namespace)
	}
	return err
}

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
			// Its nodeAllocatable has no effect: scheduler_perf patches the node itself, which leaves the status as it is.
			if err := b.setCSINode(s.csiNode(node.Name)); err != nil {
				return err
			}
		case label != nil:
			metav1.SetMetaDataLabel(&node.ObjectMeta, label.LabelKey, label.LabelValues[i%len(label.LabelValues)])
		case unique != nil:
			metav1.SetMetaDataLabel(&node.ObjectMeta, unique.LabelKey, string(b.UID()))
		}
	}
	for _, node := range nodes {
		b.record(node)
	}
	return nil
}

func (b *objectsBuilder) addNamespaces(s *maker) error {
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

func (b *objectsBuilder) addPods(s *maker, awaited bool) error {
	if err := b.addNamespace(s.namespace, &v1.Namespace{}); err != nil {
		return err
	}
	pods, err := inParallel(s.count, s.pod)
	if err != nil {
		return err
	}
	for i, pod := range pods {
		if err := b.Identify("Pod", pod); err != nil {
			return err
		}
		if s.makes("PersistentVolumeClaim") {
			if err := b.addVolume(s, i, pod); err != nil {
				return err
			}
		}
		b.record(pod)
		switch {
		case s.measured && (b.replay == nil || hasLabels(pod, s.phaseLabels)):
			b.Pods = append(b.Pods, pod)
		case awaited:
			b.WarmupPods = append(b.WarmupPods, pod)
		default:
			b.PendingPods = append(b.PendingPods, pod)
		}
	}
	// Pods in a steady state leave once they are bound, so a case need not have devices for more than a few.
	if s.measured && s.steady && slices.ContainsFunc(pods, func(pod *v1.Pod) bool { return len(pod.Spec.ResourceClaims) > 0 }) {
		b.Room = apiobjects.Room(len(pods))
	}
	return nil
}

// addAny adds objects just as their template says. Nothing waits for pods, so one without a node is pending.
func (b *objectsBuilder) addAny(s *maker) error {
	if s.namespace != "" {
		if err := b.addNamespace(s.namespace, &v1.Namespace{}); err != nil {
			return err
		}
	}
	objects, err := inParallel(s.count, func(i int) (apiobjects.Object, error) { return s.object(0, i) })
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := b.add(object); err != nil {
			return err
		}
	}
	return nil
}

func (b *objectsBuilder) add(object apiobjects.Object) error {
	switch object := object.(type) {
	case *v1.Namespace:
		return b.addNamespace(cmp.Or(object.Name, object.GenerateName+b.Suffix()), object)
	case *v1.Node:
		b.Nodes = append(b.Nodes, object)
	case *v1.Pod:
		if object.Spec.NodeName == "" {
			b.PendingPods = append(b.PendingPods, object)
		} else {
			b.WarmupPods = append(b.WarmupPods, object)
		}
	default:
		if err := b.AdmitCustom(object); err != nil {
			return err
		}
		b.Others = append(b.Others, object)
	}
	if err := b.Identify(apiobjects.KindOf(object).GroupKind().String(), object); err != nil {
		return err
	}
	b.record(object)
	return nil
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
