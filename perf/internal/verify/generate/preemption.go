package generate

import (
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// listBudgets lists a disruption budget for each app, which allow none to two evictions, and one that covers some pods twice.
func (g *generator) listBudgets(namespace string) {
	budget := func(name string, selected map[string]string, allowed int) {
		g.list(&policyv1.PodDisruptionBudget{
			ObjectMeta: meta(namespace, name),
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: selected}},
			Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(allowed)},
		})
	}
	for i, app := range apps {
		budget(app, map[string]string{labelApp: app}, i)
	}
	budget("version", map[string]string{labelVersion: versions[1]}, 1)
}

// fullCluster has nodes that any of its pods could run on, if only others made room.
// In the other clusters most pods are kept off most nodes for reasons that no eviction changes.
func (g *generator) fullCluster() *apiobjects.Set {
	const nodes, podsPerNode, pods = 6, 5, 400
	g.nodes = nodes
	objects := &apiobjects.Set{}
	for i := range nodes {
		node := g.node(i)
		node.Spec = v1.NodeSpec{}
		node.Status.Allocatable = v1.ResourceList{
			v1.ResourceCPU: pick(g, quantities("4", "5")...), v1.ResourceMemory: resource.MustParse("8Gi"), v1.ResourcePods: pick(g, quantities("6", "110")...),
		}
		node.Status.Capacity = node.Status.Allocatable
		objects.Nodes = append(objects.Nodes, node)
		for range podsPerNode {
			resident := g.plainPod()
			resident.Spec.NodeName = node.Name
			resident.Status = v1.PodStatus{Phase: v1.PodRunning, StartTime: &resident.CreationTimestamp}
			objects.WarmupPods = append(objects.WarmupPods, resident)
		}
	}
	objects.Pods = times(pods, g.plainPod)
	return objects
}

// plainPod needs only what other pods can give up.
func (g *generator) plainPod() *v1.Pod {
	pod := g.pod()
	requests := v1.ResourceList{v1.ResourceCPU: pick(g, quantities("250m", "500m", "1", "1", "2")...), v1.ResourceMemory: pick(g, quantities("256Mi", "1Gi", "3Gi")...)}
	pod.Spec = v1.PodSpec{
		Containers:       []v1.Container{{Name: "main", Image: pick(g, images...), Resources: v1.ResourceRequirements{Requests: requests}}},
		Priority:         pod.Spec.Priority,
		PreemptionPolicy: pick(g, pod.Spec.PreemptionPolicy, new(v1.PreemptLowerPriority)),
	}
	pod.Status = v1.PodStatus{Phase: v1.PodPending}
	g.addPorts(&pod.Spec)
	if g.oneIn(8) {
		pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{labelApp: pick(g, apps...)}}, TopologyKey: v1.LabelHostname,
		}}}}
	}
	corev1.SetObjectDefaults_Pod(pod)
	return pod
}
