package workload

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	imageutils "k8s.io/kubernetes/test/utils/image"
)

// maker makes a step's objects. It is safe for concurrent use.
type maker struct{ *step }

// decode returns an object from one of the step's templates, or fallback's if that has no file.
func decode[T any](m *maker, template, index int, fallback func() *T) (*T, error) {
	t := &m.templates[template]
	if t.path == "" {
		return fallback(), nil
	}
	rendered, err := t.render(m.step, index)
	if err != nil {
		return nil, err
	}
	object := new(T)
	return object, t.checkObject(rendered, object)
}

func (m *maker) node(template, index int) (*v1.Node, error) {
	node, err := decode(m, template, index, defaultNode)
	if err != nil {
		return nil, err
	}
	return admitNode(node), nil
}

func (m *maker) pod(index int) (*v1.Pod, error) { return m.podFrom(0, index) }

func (m *maker) podFrom(template, index int) (*v1.Pod, error) {
	pod, err := m.request(template, index)
	if err != nil {
		return nil, err
	}
	return admitPod(pod)
}

// request returns a pod as it is sent to the API server.
func (m *maker) request(template, index int) (*v1.Pod, error) {
	pod, err := decode(m, template, index, defaultPod)
	if err != nil {
		return nil, err
	}
	if m.Opcode == createPods && m.templates[template].path != "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "signature", fmt.Sprintf("signature-label-%d", index/m.batch))
	}
	pod.Namespace = m.namespace
	return pod, nil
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
	tolerations := defaulttolerationseconds.NewDefaultTolerationSeconds()
	tolerations.InspectFeatureGates(utilfeature.DefaultFeatureGate) // This is where it makes its tolerations.
	if err := tolerations.Admit(ctx, request, nil); err != nil {
		return nil, err
	}
	podregistry.Strategy.PrepareForCreate(ctx, &internal)
	admitted := &v1.Pod{}
	return admitted, corev1.Convert_core_Pod_To_v1_Pod(&internal, admitted, nil)
}

func admitNode(node *v1.Node) *v1.Node {
	node.TypeMeta = metav1.TypeMeta{}
	corev1.SetObjectDefaults_Node(node)
	return node
}

func admitNamespace(namespace *v1.Namespace) {
	namespace.TypeMeta = metav1.TypeMeta{}
	corev1.SetObjectDefaults_Namespace(namespace)
	namespace.Spec.Finalizers = append(namespace.Spec.Finalizers, v1.FinalizerKubernetes)
}
