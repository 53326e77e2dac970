package generate

import (
	"fmt"
	"math"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/features"
)

const labelApp, labelVersion = "app", "version"

var (
	versions = []string{"1", "2"}
	epoch    = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// pod returns a pod that waits to be scheduled.
func (g *generator) pod() *v1.Pod {
	pod := &v1.Pod{ObjectMeta: meta(pick(g, namespaces...), numbered("pod", g.pods))}
	pod.CreationTimestamp = metav1.NewTime(epoch.Add(time.Duration(g.pods) * time.Second))
	g.pods++
	if !g.oneIn(8) {
		pod.Labels = map[string]string{labelApp: pick(g, apps...)}
		if g.oneIn(2) {
			pod.Labels[labelVersion] = pick(g, versions...)
		}
	}
	if g.oneIn(4) {
		pod.Annotations = map[string]string{"example.com/note": pick(g, "x", "y")}
	}
	g.addOwners(pod)
	spec := &pod.Spec
	spec.Containers = g.containers("main", 1+g.few(2))
	spec.InitContainers = g.containers("init", g.few(3))
	for i := range spec.InitContainers {
		if g.oneIn(2) {
			spec.InitContainers[i].RestartPolicy = new(v1.ContainerRestartPolicyAlways) // A sidecar.
		}
	}
	g.addPodResources(pod)
	g.addPorts(spec)
	g.addVolumes(pod)
	g.addDeviceClaims(pod)
	g.addPlacement(spec)
	g.addNeededFeatures(spec)
	spec.Tolerations = append(filler(g, 20, func(name string) v1.Toleration { return v1.Toleration{Key: name, Operator: v1.TolerationOpExists} }),
		times(g.IntN(4), g.toleration)...)
	spec.Priority = new(pick[int32](g, 0, 0, -1, 1, 1000, 1e9, math.MinInt32))
	spec.PreemptionPolicy = new(pick(g, v1.PreemptLowerPriority, v1.PreemptLowerPriority, v1.PreemptNever))
	g.addProgress(pod)
	corev1.SetObjectDefaults_Pod(pod)
	return pod
}

// addProgress says how far the pod has come: gated, tried before, or given a node.
func (g *generator) addProgress(pod *v1.Pod) {
	pod.Status.Phase = v1.PodPending
	switch g.IntN(16) {
	case 0:
		for _, name := range some(g, "example.com/quota", "example.com/approval") {
			pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, v1.PodSchedulingGate{Name: name})
		}
	case 1:
		pod.Spec.NodeName = g.anyNode()
	case 2:
		pod.Status.NominatedNodeName = g.anyNode()
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: v1.PodReasonUnschedulable}}
	case 3, 4:
		if resizePreemption() {
			pod.Spec.NodeName = g.anyNode()
			pod.Status.Phase = v1.PodRunning
			pod.Status.Conditions = []v1.PodCondition{
				{Type: v1.PodScheduled, Status: v1.ConditionTrue},
				{Type: v1.PodResizePending, Status: v1.ConditionTrue, Reason: pick(g, v1.PodReasonDeferred, v1.PodReasonDeferred, v1.PodReasonInfeasible)},
			}
		}
	}
}

// resident returns a pod that runs on a node. Some are still starting, some are ending, and some being resized.
func (g *generator) resident() *v1.Pod {
	pod := g.pod()
	pod.Spec.NodeName = nodeName(g.IntN(g.nodes))
	pod.Spec.SchedulingGates = nil
	pod.Status = v1.PodStatus{Phase: pick(g, v1.PodRunning, v1.PodRunning, v1.PodRunning, v1.PodPending, v1.PodUnknown), StartTime: &pod.CreationTimestamp}
	if g.oneIn(5) {
		pod.DeletionTimestamp = &pod.CreationTimestamp
	}
	if g.oneIn(5) {
		actual := g.resources()
		pod.Status.ContainerStatuses = []v1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, Resources: &actual, AllocatedResources: actual.Requests}}
	}
	return pod
}

func (g *generator) containers(prefix string, n int) (containers []v1.Container) {
	for i := range n {
		containers = append(containers, v1.Container{Name: fmt.Sprintf("%s-%d", prefix, i), Image: pick(g, images...), Resources: g.resources()})
	}
	return containers
}

func (g *generator) anyContainer(spec *v1.PodSpec) *v1.Container {
	i := g.IntN(len(spec.Containers) + len(spec.InitContainers))
	if i < len(spec.Containers) {
		return &spec.Containers[i]
	}
	return &spec.InitContainers[i-len(spec.Containers)]
}

func (g *generator) addPorts(spec *v1.PodSpec) {
	if !g.oneIn(3) {
		return
	}
	for _, number := range some[int32](g, 80, 65535) {
		port := v1.ContainerPort{
			ContainerPort: pick(g, number, 8080), HostIP: pick(g, "", "", "0.0.0.0", "127.0.0.1", "192.0.2.1"),
			Protocol: pick(g, "", v1.ProtocolTCP, v1.ProtocolUDP, v1.ProtocolSCTP),
		}
		if !g.oneIn(5) {
			port.HostPort = number
		}
		c := g.anyContainer(spec)
		c.Ports = append(c.Ports, port)
	}
}

// addNeededFeatures makes some pods need what only some nodes declare.
func (g *generator) addNeededFeatures(spec *v1.PodSpec) {
	if c := g.anyContainer(spec); g.oneIn(12) {
		if c.RestartPolicy == nil {
			c.RestartPolicy = new(v1.ContainerRestartPolicyNever)
		}
		c.RestartPolicyRules = []v1.ContainerRestartRule{{
			Action:    v1.ContainerRestartRuleActionRestartAllContainers,
			ExitCodes: &v1.ContainerRestartRuleOnExitCodes{Operator: v1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{1}},
		}}
	}
	if g.oneIn(8) {
		spec.HostUsers = new(false)
	}
	if g.oneIn(8) && (spec.HostUsers == nil || utilfeature.DefaultFeatureGate.Enabled(features.UserNamespacesHostNetworkSupport)) {
		spec.HostNetwork = true
		for _, containers := range [][]v1.Container{spec.Containers, spec.InitContainers} {
			for i := range containers {
				containers[i].Ports = nil // They would all be host ports, and could clash.
			}
		}
	}
	if len(spec.Volumes) > 0 && g.oneIn(6) && utilfeature.DefaultFeatureGate.Enabled(features.VolumeBindMountOptions) {
		g.anyContainer(spec).VolumeMounts = []v1.VolumeMount{{Name: spec.Volumes[0].Name, MountPath: "/data", BindMountOptions: []string{"noexec"}}}
	}
}

func (g *generator) toleration() v1.Toleration {
	t := v1.Toleration{Operator: v1.TolerationOpExists}
	if !g.oneIn(3) {
		t.Effect = pick(g, effects...)
	}
	if t.Effect == v1.TaintEffectNoExecute && g.oneIn(2) {
		t.TolerationSeconds = new(pick[int64](g, 0, 300))
	}
	if g.oneIn(6) {
		return t // An empty key tolerates every taint.
	}
	t.Key = pick(g, taintKeys...)
	switch {
	case g.oneIn(4) && utilfeature.DefaultFeatureGate.Enabled(features.TaintTolerationComparisonOperators):
		t.Operator = pick(g, v1.TolerationOpLt, v1.TolerationOpGt)
		t.Value = pick(g, "0", "5", "7", "10")
	case g.oneIn(2):
		t.Operator = pick(g, v1.TolerationOpEqual, "")
		t.Value = pick(g, taintValues...)
	}
	return t
}
