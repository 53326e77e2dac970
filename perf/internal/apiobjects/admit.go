package apiobjects

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
)

// AdmitPod does to a new pod what scheduler_perf's API server does, with the server's own code.
func AdmitPod(pod *v1.Pod) (*v1.Pod, error) {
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

// AdmitNode does the same to a node, in place.
func AdmitNode(node *v1.Node) *v1.Node {
	node.TypeMeta = metav1.TypeMeta{}
	corev1.SetObjectDefaults_Node(node)
	return node
}

func admitNamespace(namespace *v1.Namespace) {
	namespace.TypeMeta = metav1.TypeMeta{}
	corev1.SetObjectDefaults_Namespace(namespace)
	namespace.Spec.Finalizers = append(namespace.Spec.Finalizers, v1.FinalizerKubernetes)
}
