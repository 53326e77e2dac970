package plugin_test

import (
	"fmt"
	"math/rand/v2"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// generator makes pods and nodes from small sets of values, so that they often match.
type generator struct {
	*rand.Rand
	pods int
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g *generator, values ...T) T { return values[g.IntN(len(values))] }

func (g *generator) image() string {
	return pick(g, "app", "registry.example:5000/app", "example/db", `odd"\<name>`) + fmt.Sprint(g.IntN(3)) + pick(g, "", "", ":latest", ":latest", ":1.2", "@sha256:ab")
}

func (g *generator) taintKey() string { return pick(g, v1.TaintNodeUnschedulable, "gpu", "tier") }

func (g *generator) taintValue() string { return pick(g, "", "", "a", "5", "7", "-3", "007", "+5") }

func (g *generator) effect() v1.TaintEffect {
	return pick(g, v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute)
}

// nodeName returns one of about n names.
func (g *generator) nodeName(n int) string {
	i := g.IntN(n)
	if i%7 == 0 {
		return fmt.Sprint("node-", i, "x")
	}
	return fmt.Sprint("node-", i)
}

func (g *generator) node(name string) *v1.Node {
	node := newNode(name)
	node.Spec.Unschedulable = g.IntN(4) == 0
	node.Labels = map[string]string{v1.LabelTopologyZone: pick(g, "a", "b", "c")}
	node.Status.Allocatable = v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(g.Int64N(64), resource.DecimalSI)}
	for range g.IntN(4) {
		node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: g.taintKey(), Value: g.taintValue(), Effect: g.effect()})
	}
	for range g.IntN(30) {
		node.Status.Images = append(node.Status.Images, v1.ContainerImage{Names: []string{g.image(), g.image()}, SizeBytes: g.Int64N(4000 << 20)})
	}
	return node
}

func (g *generator) pod() *v1.Pod {
	g.pods++
	pod := newPod(fmt.Sprint("pod-", g.pods, pick(g, "", "", "", "x", "/", ":")))
	for i := range 1 + g.IntN(3) {
		pod.Spec.Containers = append(pod.Spec.Containers, v1.Container{Name: fmt.Sprint("c", i), Image: g.image(), Resources: v1.ResourceRequirements{
			Requests: v1.ResourceList{v1.ResourceCPU: *resource.NewMilliQuantity(g.Int64N(500), resource.DecimalSI)},
		}})
	}
	for range g.IntN(2) {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, v1.Container{Name: "init", Image: g.image()})
	}
	for range g.IntN(3) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{VolumeSource: v1.VolumeSource{Image: pick(g, nil, &v1.ImageVolumeSource{Reference: g.image()})}})
	}
	for range g.IntN(4) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, v1.Toleration{
			Key: pick(g, "", g.taintKey(), g.taintKey()), Value: g.taintValue(), Effect: pick(g, "", g.effect()), TolerationSeconds: pick(g, nil, new(int64(0)), new(int64(-60))),
			Operator: pick(g, "", v1.TolerationOpEqual, v1.TolerationOpExists, v1.TolerationOpLt, v1.TolerationOpGt, "Other"),
		})
	}
	for range g.IntN(3) {
		pod.Status.Conditions = append(pod.Status.Conditions, v1.PodCondition{
			Type: pick(g, v1.PodReady, v1.PodResizePending), Reason: pick(g, v1.PodReasonDeferred, v1.PodReasonInfeasible),
		})
	}
	return pod
}

// churn adds, changes and deletes a few of about n nodes. A deleted node's name soon comes back.
func (g *generator) churn(w *world, n int) {
	for range g.IntN(4) {
		switch name := g.nodeName(n); g.IntN(4) {
		case 0:
			w.deleteNode(name)
		case 1:
			w.deleteNode(name)
			fallthrough
		default:
			w.setNode(g.node(name))
		}
	}
}
