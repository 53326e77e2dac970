package selection

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// podStore makes an imported cluster's objects as the API server would store them.
type podStore struct {
	cluster *imported.Cluster
	builder *apiobjects.Builder
	// admitted has a pod for each spec so far. All pods of a spec share its lists and maps.
	admitted map[int]*v1.Pod
	// uids has those of the objects that may own a pod, once there is a set.
	uids map[imported.Key]types.UID
}

func newPodStore(cluster *imported.Cluster) *podStore {
	return &podStore{cluster, apiobjects.NewBuilder(), map[int]*v1.Pod{}, map[imported.Key]types.UID{}}
}

// set returns the cluster's namespaces, nodes and other objects, with running as the warm-up pods.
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
	for _, stored := range s.cluster.Others() {
		key := imported.KeyOf(stored)
		o, err := admitOther(stored)
		if err == nil {
			err = b.Identify(key.Kind.String(), o)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", key.Kind, key.Name, err)
		}
		s.uids[key] = o.GetUID()
		b.Others = append(b.Others, o)
	}
	b.WarmupPods, err = s.admitAll(running)
	return new(b.Set), err
}

// admitOther returns a copy of a stored object, which is typed and has its defaults if its kind is Kubernetes' own.
func admitOther(stored imported.Object) (apiobjects.Object, error) {
	o := stored.DeepCopyObject().(apiobjects.Object)
	if content, untyped := o.(*unstructured.Unstructured); untyped {
		o = apiobjects.New(content.GroupVersionKind())
		if _, custom := o.(*unstructured.Unstructured); custom {
			return content, nil
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, o); err != nil {
			return nil, err
		}
	}
	return apiobjects.Admit(o)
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
	model := s.admitted[p.Spec]
	if model == nil {
		var err error
		shared := p
		shared.Claims = nil
		if model, err = apiobjects.AdmitPod(s.cluster.Object(shared).DeepCopy()); err != nil {
			return nil, err
		}
		s.admitted[p.Spec] = model
	}
	pod := s.cluster.Object(p)
	pod.Generation = model.Generation
	pod.Spec = p.InSpec(model.Spec)
	pod.Status = model.Status
	if uid, owned := imported.FindOwner(s.uids, p); owned {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: p.Owner.APIVersion, Kind: p.Owner.Kind, Name: p.Owner.Name, UID: uid, Controller: new(true)}}
	}
	return pod, nil
}
