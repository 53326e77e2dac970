package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	imageutils "k8s.io/kubernetes/test/utils/image"
	"sigs.k8s.io/yaml"
)

// decode fills object from one of the step's templates, if that has a file.
func (s *step) decode(template, index int, object any) error {
	t := &s.templates[template]
	if t.path == "" {
		return nil
	}
	rendered, err := t.render(s, index)
	if err != nil {
		return err
	}
	if err := yaml.UnmarshalStrict(rendered, object); err != nil {
		return t.checkObject(rendered, object)
	}
	return nil
}

func (s *step) node(template, index int) (*v1.Node, error) {
	node := &v1.Node{}
	if s.templates[template].path == "" {
		node = defaultNode()
	}
	if err := s.decode(template, index, node); err != nil {
		return nil, err
	}
	node.TypeMeta = metav1.TypeMeta{}
	corev1.SetObjectDefaults_Node(node)
	return node, nil
}

func (s *step) pod(index int) (*v1.Pod, error) {
	pod := &v1.Pod{}
	if s.templates[0].path == "" {
		pod = defaultPod()
	} else {
		if err := s.decode(0, index, pod); err != nil {
			return nil, err
		}
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "signature", fmt.Sprintf("signature-label-%d", index/s.batch))
	}
	pod.Namespace = s.namespace
	return admitPod(pod)
}

// defaultNode is what scheduler_perf creates where a case has no node template.
func defaultNode() *v1.Node {
	return &v1.Node{Status: v1.NodeStatus{
		Capacity: v1.ResourceList{
			v1.ResourcePods:   resource.MustParse("110"),
			v1.ResourceCPU:    resource.MustParse("4"),
			v1.ResourceMemory: resource.MustParse("32Gi"),
		},
		Phase:      v1.NodeRunning,
		Conditions: []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}},
	}}
}

// defaultPod is what scheduler_perf creates where a case has no pod template.
func defaultPod() *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-"},
		Spec: v1.PodSpec{Containers: []v1.Container{{
			Name:  "pause",
			Image: imageutils.GetE2EImage(imageutils.Pause),
			Ports: []v1.ContainerPort{{ContainerPort: 80}},
			Resources: v1.ResourceRequirements{Limits: v1.ResourceList{
				v1.ResourceCPU:    resource.MustParse("100m"),
				v1.ResourceMemory: resource.MustParse("500Mi"),
			}},
		}}},
	}
}

// admitPod does to a new pod what scheduler_perf's API server does, with the server's own code.
func admitPod(pod *v1.Pod) (*v1.Pod, error) {
	corev1.SetObjectDefaults_Pod(pod)
	var internal core.Pod
	if err := corev1.Convert_v1_Pod_To_core_Pod(pod, &internal, nil); err != nil {
		return nil, err
	}
	ctx := context.Background()
	request := admission.NewAttributesRecord(&internal, nil, schema.GroupVersionKind{}, pod.Namespace, pod.Name,
		v1.SchemeGroupVersion.WithResource("pods"), "", admission.Create, nil, false, nil)
	if err := defaulttolerationseconds.NewDefaultTolerationSeconds().Admit(ctx, request, nil); err != nil {
		return nil, err
	}
	podregistry.Strategy.PrepareForCreate(ctx, &internal)
	admitted := &v1.Pod{}
	return admitted, corev1.Convert_core_Pod_To_v1_Pod(&internal, admitted, nil)
}

func admitNamespace(namespace *v1.Namespace) {
	namespace.TypeMeta = metav1.TypeMeta{}
	corev1.SetObjectDefaults_Namespace(namespace)
}

type identity struct{ kind, namespace, name string }

// identities hands out what the API server leaves to chance and the clock, the same every time.
type identities struct {
	random *rand.Rand
	taken  map[identity]bool
	issued int
}

func newIdentities() *identities {
	return &identities{random: rand.New(rand.NewPCG(1, 1)), taken: map[identity]bool{}}
}

// identify gives an object its UID, version and age and, if it has only a prefix, its name.
func (ids *identities) identify(kind string, meta *metav1.ObjectMeta) error {
	id := identity{kind, meta.Namespace, meta.Name}
	for meta.Name == "" && (id.name == "" || ids.taken[id]) {
		id.name = meta.GenerateName + ids.suffix()
	}
	if ids.taken[id] {
		return fmt.Errorf("there is already a %s named %q; give each a name of its own", kind, id.name)
	}
	ids.taken[id] = true
	ids.issued++
	meta.Name, meta.UID, meta.ResourceVersion = id.name, ids.uid(), fmt.Sprint(ids.issued)
	meta.CreationTimestamp = metav1.Date(2026, time.January, 1, 0, 0, ids.issued, 0, time.UTC)
	return nil
}

// suffix is like those that Kubernetes appends to generateName.
func (ids *identities) suffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i := range suffix {
		suffix[i] = alphabet[ids.random.IntN(len(alphabet))]
	}
	return string(suffix[:])
}

func (ids *identities) uid() types.UID {
	a, b := ids.random.Uint64(), ids.random.Uint64()
	return types.UID(fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1)))
}
