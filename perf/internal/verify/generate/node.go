package generate

import (
	v1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/features"
)

// Labels of nodes besides the well-known ones. The values of labelCores are numbers, mostly.
const (
	labelDisk  = "example.com/disk"
	labelCores = "example.com/cores"
)

var (
	disks       = []string{"ssd", "hdd", ""}
	cores       = []string{"2", "8", "10"}
	taintKeys   = []string{v1.TaintNodeUnschedulable, v1.TaintNodeNotReady, "dedicated", "example.com/gpu"}
	taintValues = []string{"", "batch", "5", "10"}
	effects     = []v1.TaintEffect{v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute}
	// A name without a tag means :latest, and a registry's port is no tag.
	images = []string{"app", "app:latest", "app:1", "db:2", "registry.example:5000/tool", "registry.example:5000/tool:latest",
		"registry.example/base@sha256:4bf92f3577b34da6a3ce929d0e0e4736a3ce929d0e0e47364bf92f3577b34da6", "model:v3"}
	// The sizes lie around ImageLocality's thresholds of 23 and 1,000 MiB.
	imageSizes = []int64{0, 1, 23<<20 - 1, 23 << 20, 100 << 20, 700 << 20, 1000 << 20, 5 << 30, 40 << 30}
	// declaredFeatures are those that a pod can need of its node, in order.
	declaredFeatures = []string{"RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport", "VolumeBindMountOptions"}
)

func (g *generator) node(i int) *v1.Node {
	node := &v1.Node{ObjectMeta: meta("", nodeName(i))}
	node.Labels = g.nodeLabels(node.Name)
	if g.oneIn(4) {
		node.Annotations = map[string]string{"example.com/note": pick(g, "x", "y")}
	}
	node.Spec.Unschedulable = g.IntN(5) < 2
	node.Spec.Taints = g.taints()
	if resizePreemption() && g.oneIn(3) {
		node.Spec.PodPreemptionPolicy = &v1.NodePodPreemptionPolicy{DisableResizePreemption: []string{"example.com/owner"}}
	}
	node.Status.Capacity, node.Status.Allocatable = g.room()
	node.Status.Images = g.images()
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: pick(g, v1.ConditionTrue, v1.ConditionTrue, v1.ConditionFalse, v1.ConditionUnknown)}}
	for _, feature := range declaredFeatures {
		if g.oneIn(2) {
			node.Status.DeclaredFeatures = append(node.Status.DeclaredFeatures, feature)
		}
	}
	corev1.SetObjectDefaults_Node(node)
	return node
}

func resizePreemption() bool {
	return utilfeature.DefaultFeatureGate.Enabled(features.InPlacePodVerticalScalingSchedulerPreemption)
}

func (g *generator) nodeLabels(name string) map[string]string {
	labels := map[string]string{}
	for _, key := range filler(g, 40, func(name string) string { return name }) {
		labels[key] = "x"
	}
	if !g.oneIn(20) {
		labels[v1.LabelHostname] = name
	}
	switch g.IntN(8) {
	case 0:
	case 1:
		labels[v1.LabelFailureDomainBetaZone] = pick(g, zones...)
	default:
		labels[v1.LabelTopologyZone] = pick(g, zones...)
	}
	if g.oneIn(2) {
		labels[v1.LabelTopologyRegion] = pick(g, regions...)
	}
	if !g.oneIn(3) {
		labels[labelDisk] = pick(g, disks...)
	}
	if !g.oneIn(3) {
		labels[labelCores] = pick(g, pick(g, cores...), pick(g, cores...), "many")
	}
	return labels
}

func (g *generator) taints() []v1.Taint {
	taints := filler(g, 12, func(name string) v1.Taint { return v1.Taint{Key: name, Effect: v1.TaintEffectPreferNoSchedule} })
	for _, key := range taintKeys {
		if g.oneIn(5) {
			for _, effect := range some(g, effects...) {
				taints = append(taints, v1.Taint{Key: key, Value: pick(g, taintValues...), Effect: effect})
			}
		}
	}
	return taints
}

func (g *generator) images() []v1.ContainerImage {
	held := filler(g, 70, func(name string) v1.ContainerImage {
		return v1.ContainerImage{Names: []string{name + ":1"}, SizeBytes: 1 << 30}
	})
	for _, i := range g.Perm(len(images))[:g.IntN(len(images))] {
		if len(held) > 0 && g.oneIn(4) {
			held[0].Names = append(held[0].Names, images[i])
			continue
		}
		held = append(held, v1.ContainerImage{Names: []string{images[i]}, SizeBytes: pick(g, imageSizes...)})
	}
	return held
}
