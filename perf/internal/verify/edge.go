package verify

import (
	"fmt"
	"math/rand/v2"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/schedbench/schedbench/perf/internal/workload"
)

const (
	edgeNodes = 40
	edgePods  = 400
)

// The words from which edge cases are made. They are few, so that pods and nodes often meet in them.
var (
	nameEndings = []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "a", "z", "7x"}
	taintKeys   = []string{v1.TaintNodeUnschedulable, v1.TaintNodeNotReady, "dedicated", "example.com/gpu"}
	taintValues = []string{"", "batch", "5"}
	effects     = []v1.TaintEffect{v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute}
	zones       = []string{"a", "b", "c"}
	apps        = []string{"web", "db"}
	// A name without a tag means :latest, and a registry's port is no tag.
	images = []string{"app", "app:latest", "app:1", "db:2", "registry.example:5000/tool", "registry.example:5000/tool:latest",
		"registry.example/base@sha256:4bf92f3577b34da6a3ce929d0e0e4736a3ce929d0e0e47364bf92f3577b34da6", "model:v3"}
	// The sizes lie around ImageLocality's thresholds of 23 and 1,000 MiB.
	imageSizes = []int64{0, 1, 23<<20 - 1, 23 << 20, 100 << 20, 700 << 20, 1000 << 20, 5 << 30, 40 << 30}
)

type generator struct{ *rand.Rand }

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// EdgeCases generates valid but unusual pods and nodes, and nodes that change,
// go, and come back under the same name. A seed always gives the same objects.
func EdgeCases(seed uint64) *workload.Objects {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	objects := &workload.Objects{Churn: make([]workload.Churn, 1), Namespaces: []*v1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}}}
	for i := range edgeNodes {
		objects.Nodes = append(objects.Nodes, g.node(fmt.Sprintf("node-%d-%s", i, pick(g, nameEndings))))
	}
	for i := range edgePods {
		objects.Pods = append(objects.Pods, g.pod(fmt.Sprintf("pod-%d-%s", i, pick(g, nameEndings))))
		// The first node stays, so that the cluster is never empty.
		name := pick(g, objects.Nodes[1:]).Name
		objects.Churn[0].Changes = append(objects.Churn[0].Changes, workload.Change{Object: g.node(name), Delete: g.oneIn(4)})
	}
	return objects
}

func (g generator) node(name string) *v1.Node {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{v1.LabelHostname: name}}}
	node.Spec.Unschedulable = g.oneIn(3)
	if !g.oneIn(5) {
		node.Labels[v1.LabelTopologyZone] = pick(g, zones)
	}
	for _, key := range taintKeys {
		if g.oneIn(5) {
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: key, Value: pick(g, taintValues), Effect: pick(g, effects)})
		}
	}
	node.Status.Capacity = v1.ResourceList{
		v1.ResourceCPU:    resource.MustParse(pick(g, []string{"500m", "4", "64"})),
		v1.ResourceMemory: resource.MustParse(pick(g, []string{"1Gi", "32Gi"})),
		v1.ResourcePods:   resource.MustParse(pick(g, []string{"3", "110"})),
	}
	for _, i := range g.Perm(len(images))[:g.IntN(len(images))] {
		if held := node.Status.Images; len(held) > 0 && g.oneIn(4) {
			held[0].Names = append(held[0].Names, images[i])
			continue
		}
		node.Status.Images = append(node.Status.Images, v1.ContainerImage{Names: []string{images[i]}, SizeBytes: pick(g, imageSizes)})
	}
	corev1.SetObjectDefaults_Node(node)
	return node
}

func (g generator) pod(name string) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: name, Namespace: metav1.NamespaceDefault, UID: types.UID(name), Labels: map[string]string{"app": pick(g, apps)},
	}}
	spec := &pod.Spec
	spec.Containers, spec.InitContainers = g.containers("main", 1+g.IntN(3)), g.containers("init", g.IntN(3))
	if g.oneIn(4) {
		spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{Image: &v1.ImageVolumeSource{Reference: pick(g, images)}}}}
	}
	for range g.IntN(4) {
		spec.Tolerations = append(spec.Tolerations, g.toleration())
	}
	if g.oneIn(6) {
		spec.NodeSelector = map[string]string{v1.LabelTopologyZone: pick(g, zones)}
	}
	peers := &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(g, apps)}}
	if g.oneIn(6) {
		spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, LabelSelector: peers,
			WhenUnsatisfiable: pick(g, []v1.UnsatisfiableConstraintAction{v1.DoNotSchedule, v1.ScheduleAnyway}),
		}}
	}
	if g.oneIn(3) {
		spec.Affinity = g.affinity(peers)
	}
	corev1.SetObjectDefaults_Pod(pod)
	return pod
}

func (g generator) containers(prefix string, n int) []v1.Container {
	var containers []v1.Container
	for i := range n {
		c := v1.Container{Name: fmt.Sprintf("%s-%d", prefix, i), Image: pick(g, images)}
		if g.oneIn(2) {
			c.Resources.Requests = v1.ResourceList{
				v1.ResourceCPU:    resource.MustParse(pick(g, []string{"0", "100m", "3"})),
				v1.ResourceMemory: resource.MustParse(pick(g, []string{"1Mi", "900Mi"})),
			}
		}
		if i == 0 && g.oneIn(6) {
			c.Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: pick(g, []int32{80, 8080})}}
		}
		containers = append(containers, c)
	}
	return containers
}

func (g generator) toleration() v1.Toleration {
	t := v1.Toleration{Operator: v1.TolerationOpExists}
	if !g.oneIn(3) {
		t.Effect = pick(g, effects)
	}
	if g.oneIn(6) {
		return t // An empty key tolerates every taint.
	}
	if t.Key = pick(g, taintKeys); g.oneIn(2) {
		t.Operator, t.Value = pick(g, []v1.TolerationOperator{v1.TolerationOpEqual, ""}), pick(g, taintValues)
	}
	return t
}

func (g generator) affinity(peers *metav1.LabelSelector) *v1.Affinity {
	zone := v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{
		Key: v1.LabelTopologyZone, Values: []string{pick(g, zones)},
		Operator: pick(g, []v1.NodeSelectorOperator{v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn}),
	}}}
	weight := 1 + g.Int32N(100)
	return pick(g, []*v1.Affinity{
		{NodeAffinity: &v1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{zone}},
		}},
		{NodeAffinity: &v1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{{Weight: weight, Preference: zone}},
		}},
		{PodAffinity: &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{
			{Weight: weight, PodAffinityTerm: v1.PodAffinityTerm{LabelSelector: peers, TopologyKey: v1.LabelTopologyZone}},
		}}},
		{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{
			{LabelSelector: peers, TopologyKey: v1.LabelHostname},
		}}},
	})
}
