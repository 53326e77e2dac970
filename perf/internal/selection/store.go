package selection

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// podStore makes an imported cluster's objects as the API server would store them.
type podStore struct {
	cluster *imported.Cluster
	builder *apiobjects.Builder
	// admitted has a pod for each spec so far. All pods of a spec share its lists and maps.
	admitted map[int]*v1.Pod
}

func newPodStore(cluster *imported.Cluster) *podStore {
	return &podStore{cluster, apiobjects.NewBuilder(), map[int]*v1.Pod{}}
}

// set returns the cluster's namespaces and nodes, with running as the warm-up pods.
func (s *podStore) set(running []imported.Pod) (set *apiobjects.Set, err error) {
	b := s.builder
	for _, namespace := range s.cluster.Namespaces {
		if err := b.AddNamespace(namespace.Name, namespace.DeepCopy()); err != nil {
			return nil, err
		}
	}
	for i := range s.cluster.Nodes {
		node := apiobjects.AdmitNode(s.cluster.Nodes[i].DeepCopy())
		if err := b.Identify("Node", &node.ObjectMeta); err != nil {
			return nil, err
		}
		b.Nodes = append(b.Nodes, node)
	}
	b.WarmupPods, err = s.admitAll(running)
	return new(b.Set), err
}

func (s *podStore) admitAll(pods []imported.Pod) ([]*v1.Pod, error) {
	all := slices.Grow([]*v1.Pod(nil), len(pods))
	for _, p := range pods {
		pod, err := s.admit(p)
		if err == nil {
			err = s.builder.Identify("Pod", &pod.ObjectMeta)
		}
		if err != nil {
			return nil, fmt.Errorf("pod %s/%s: %w", p.Namespace, p.Name, err)
		}
		all = append(all, pod)
	}
	return all, nil
}

func (s *podStore) admit(p imported.Pod) (*v1.Pod, error) {
	pod := s.cluster.Object(p)
	model := s.admitted[p.Spec]
	if model == nil {
		var err error
		if model, err = apiobjects.AdmitPod(pod.DeepCopy()); err != nil {
			return nil, err
		}
		s.admitted[p.Spec] = model
	}
	pod.Generation = model.Generation
	pod.Spec = model.Spec
	pod.Status = model.Status
	pod.Spec.NodeName = p.Node
	return pod, nil
}
