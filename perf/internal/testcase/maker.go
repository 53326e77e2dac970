package testcase

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	imageutils "k8s.io/kubernetes/test/utils/image"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// maker makes a step's objects. It is safe for concurrent use.
type maker struct{ *step }

// decode returns an object from one of the step's templates, or fallback's if that has no file.
func decode[T any](m *maker, template, index int, fallback func() *T) (*T, error) {
	t := &m.templates[template]
	if t.Path == "" {
		return fallback(), nil
	}
	rendered, err := t.render(m.step, index)
	if err != nil {
		return nil, err
	}
	object := new(T)
	return object, t.Check(rendered, object)
}

// object makes an object of any kind from one of the step's templates, as the API server would store it.
func (m *maker) object(template, index int) (apiobjects.Object, error) {
	t := &m.templates[template]
	switch t.gvk {
	case v1.SchemeGroupVersion.WithKind("Node"):
		return m.node(template, index)
	case v1.SchemeGroupVersion.WithKind("Pod"):
		if m.Opcode == updateAny {
			return m.podUpdate(template, index)
		}
		return m.podFrom(template, index)
	}
	rendered, err := t.render(m.step, index)
	if err != nil {
		return nil, err
	}
	object := apiobjects.New(t.gvk)
	if err := t.Check(rendered, object); err != nil {
		return nil, err
	}
	clusterScoped, err := apistore.ClusterScoped(t.gvk)
	if err != nil {
		return nil, err
	}
	if !clusterScoped {
		object.SetNamespace(m.namespace)
	}
	if m.Opcode != updateAny {
		apiobjects.ResetStatus(object)
	}
	if object, err = apiobjects.Admit(object); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	return object, nil
}

func (m *maker) node(template, index int) (*v1.Node, error) {
	node, err := decode(m, template, index, defaultNode)
	if err != nil {
		return nil, err
	}
	return apiobjects.AdmitNode(node), nil
}

func (m *maker) pod(index int) (*v1.Pod, error) { return m.podFrom(0, index) }

func (m *maker) podFrom(template, index int) (*v1.Pod, error) {
	pod, err := m.request(template, index)
	if err != nil {
		return nil, err
	}
	return apiobjects.AdmitPod(pod)
}

// podUpdate is [maker.podFrom] for an update, which sets the status too.
func (m *maker) podUpdate(template, index int) (*v1.Pod, error) {
	request, err := m.request(template, index)
	if err != nil {
		return nil, err
	}
	pod, err := apiobjects.AdmitPod(request.DeepCopy())
	if err != nil {
		return nil, err
	}
	pod.Status = request.Status
	return pod, nil
}

// request returns a pod as it is sent to the API server.
func (m *maker) request(template, index int) (*v1.Pod, error) {
	pod, err := decode(m, template, index, defaultPod)
	if err != nil {
		return nil, err
	}
	if m.Opcode == createPods && m.templates[template].Path != "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "signature", fmt.Sprintf("signature-label-%d", index/m.batch))
	}
	if m.Opcode == createPods && m.makes("PersistentVolumeClaim") {
		source := v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: volumeClaimName(index)}}
		pod.Spec.Volumes = []v1.Volume{{Name: "vol", VolumeSource: source}}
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
