package verify

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/perf/internal/arm"
)

// The wrong ports in this file are in-tree plugins with one method replaced.

const changedName = "Changed"

func inTree(ctx context.Context, env arm.Environment, name string, handle fwk.Handle) (fwk.Plugin, error) {
	var args runtime.Object
	for _, config := range env.Config.Profiles[0].PluginConfig {
		if config.Name == name {
			args = config.Args
		}
	}
	return plugins.NewInTreeRegistry()[name](ctx, args, handle)
}

type idle struct{}

func (idle) Name() string { return changedName }

func (idle) Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status { return nil }

func TestAPortThatDoesNothingIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		names.NodeName: "PreFilter's node names", names.SchedulingGates: "on PreEnqueue", names.VolumeZone: "persistentVolumeClaim:",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := against(t, name, nil, func(fwk.Plugin) fwk.Plugin { return idle{} })
			wantFailure(t, err, "port", text)
		})
	}
}

type filterPlugin interface {
	fwk.PreFilterPlugin
	fwk.FilterPlugin
	fwk.SignPlugin
	fwk.EnqueueExtensions
}

// port passes everything on to a plugin, but for what its fields change.
type port struct {
	filterPlugin
	// overlook edits the pod before the plugin sees it, and overlookInSignature before it signs it.
	overlook, overlookInSignature func(*v1.PodSpec)
	noAddPod, noRemovePod         bool
	events                        func([]fwk.ClusterEventWithHint) []fwk.ClusterEventWithHint
	// wrongOn picks nodes that it always accepts.
	wrongOn func(node fwk.NodeInfo, all []fwk.NodeInfo) bool
	// stale answers from the first version of each node that it saw.
	stale    map[string]fwk.NodeInfo
	failOn   string
	nominate bool
	wait     time.Duration

	all []fwk.NodeInfo
}

func (p port) of(original fwk.Plugin) fwk.Plugin {
	p.filterPlugin = original.(filterPlugin)
	if p.stale != nil {
		p.stale = map[string]fwk.NodeInfo{}
	}
	return &p
}

func (*port) Name() string { return changedName }

func edited(pod *v1.Pod, edit func(*v1.PodSpec)) *v1.Pod {
	if edit != nil {
		pod = pod.DeepCopy()
		edit(&pod.Spec)
	}
	return pod
}

func (p *port) SignPod(ctx context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return p.filterPlugin.SignPod(ctx, edited(pod, p.overlookInSignature))
}

func (p *port) EventsToRegister(ctx context.Context) ([]fwk.ClusterEventWithHint, error) {
	events, err := p.filterPlugin.EventsToRegister(ctx)
	if p.events != nil {
		events = p.events(events)
	}
	return events, err
}

func (p *port) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, all []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	p.all = all
	return p.filterPlugin.PreFilter(ctx, state, edited(pod, p.overlook), all)
}

func (p *port) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if node.Node().Name == p.failOn {
		return fwk.NewStatus(fwk.Error, "broken")
	}
	if p.wrongOn != nil && p.wrongOn(node, p.all) {
		return nil
	}
	if name := node.Node().Name; p.stale != nil {
		if p.stale[name] == nil {
			p.stale[name] = node.Snapshot()
		}
		node = p.stale[name]
	}
	return p.filterPlugin.Filter(ctx, state, pod, node)
}

func (p *port) PreFilterExtensions() fwk.PreFilterExtensions {
	if p.filterPlugin.PreFilterExtensions() == nil {
		return nil
	}
	return p
}

func (p *port) AddPod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, other fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	if p.noAddPod {
		return nil
	}
	return p.filterPlugin.PreFilterExtensions().AddPod(ctx, state, pod, other, node)
}

func (p *port) RemovePod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, other fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	if p.noRemovePod {
		return nil
	}
	return p.filterPlugin.PreFilterExtensions().RemovePod(ctx, state, pod, other, node)
}

func (p *port) PostFilter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	if p.nominate {
		return framework.NewPostFilterResultWithNominatedNode("node-0"), nil
	}
	return nil, fwk.NewStatus(fwk.Unschedulable)
}

func (p *port) Permit(context.Context, fwk.CycleState, *v1.Pod, string) (*fwk.Status, time.Duration) {
	if p.wait > 0 {
		return fwk.NewStatus(fwk.Wait), p.wait
	}
	return nil, 0
}

func eachContainer(edit func(*v1.Container)) func(*v1.PodSpec) {
	return func(spec *v1.PodSpec) {
		for _, containers := range [][]v1.Container{spec.Containers, spec.InitContainers} {
			for i := range containers {
				edit(&containers[i])
			}
		}
	}
}

func dropEvents(resource fwk.EventResource, actions fwk.ActionType) func([]fwk.ClusterEventWithHint) []fwk.ClusterEventWithHint {
	return func(events []fwk.ClusterEventWithHint) []fwk.ClusterEventWithHint {
		for i := range events {
			if events[i].Event.Resource == resource {
				events[i].Event.ActionType &^= actions
			}
		}
		return slices.DeleteFunc(events, func(e fwk.ClusterEventWithHint) bool { return e.Event.ActionType == fwk.None })
	}
}

func everyHint(answer fwk.QueueingHint) func([]fwk.ClusterEventWithHint) []fwk.ClusterEventWithHint {
	return func(events []fwk.ClusterEventWithHint) []fwk.ClusterEventWithHint {
		for i := range events {
			events[i].QueueingHintFn = func(klog.Logger, *v1.Pod, any, any) (fwk.QueueingHint, error) { return answer, nil }
		}
		return events
	}
}

func TestAWrongPortIsRefusedWithASmallExample(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: verifies many ports")
	}
	const fit, cordons, taints = names.NodeResourcesFit, names.NodeUnschedulable, names.TaintToleration
	for name, tc := range map[string]struct {
		plugin          string
		reference, port port
		want            []string
	}{
		"ephemeral storage": {plugin: fit, want: []string{"on Filter", "ephemeral-storage:"},
			port: port{overlook: eachContainer(func(c *v1.Container) { delete(c.Resources.Requests, v1.ResourceEphemeralStorage) })}},
		"overhead": {plugin: fit, port: port{overlook: func(s *v1.PodSpec) { s.Overhead = nil }}, want: []string{"overhead:"}},
		"sidecars": {plugin: fit, port: port{overlook: eachContainer(func(c *v1.Container) { c.RestartPolicy = nil })}, want: []string{"restartPolicy: Always"}},
		"pod-level resources": {plugin: fit, port: port{overlook: func(s *v1.PodSpec) { s.Resources = nil }},
			want: []string{"\n    resources:\n      requests:"}},
		"containers past the eighth": {plugin: fit, port: port{overlook: func(s *v1.PodSpec) { s.Containers = s.Containers[:min(len(s.Containers), 8)] }}},
		"the protocol of a port": {plugin: names.NodePorts, want: []string{"protocol:", "bound pod:"}, port: port{overlook: eachContainer(func(c *v1.Container) {
			for i := range c.Ports {
				c.Ports[i].Protocol = v1.ProtocolTCP
			}
		})}},
		"minDomains": {plugin: names.PodTopologySpread, want: []string{"minDomains:"}, port: port{overlook: func(s *v1.PodSpec) {
			for i := range s.TopologySpreadConstraints {
				s.TopologySpreadConstraints[i].MinDomains = nil
			}
		}}},

		"AddPod":    {plugin: names.InterPodAffinity, port: port{noAddPod: true}, want: []string{"added"}},
		"RemovePod": {plugin: names.PodTopologySpread, port: port{noRemovePod: true}, want: []string{"removed", "bound pod:"}},

		"PostFilter": {plugin: cordons, port: port{nominate: true}, want: []string{"on PostFilter", "nominating node-0"}},
		"no waiting": {plugin: cordons, reference: port{wait: time.Second}, want: []string{"on Permit,", "native: Wait"}},
		"timeout":    {plugin: cordons, reference: port{wait: time.Second}, port: port{wait: time.Minute}, want: []string{"Permit's timeout", "1m0s"}},

		"a hint that never queues": {plugin: cordons, port: port{events: everyHint(fwk.QueueSkip)}, want: []string{"QueueingHint", "after the event:"}},
		"no event for taints":      {plugin: taints, port: port{events: dropEvents(fwk.Node, fwk.UpdateNodeTaint)}, want: []string{"UpdateNodeTaint of Node"}},
		"no event for nodes":       {plugin: cordons, port: port{events: dropEvents(fwk.Node, fwk.All)}, want: []string{"QueueingHint for", " of Node"}},
		"no event for deleted pods": {plugin: fit, port: port{events: dropEvents(fwk.AssignedPod, fwk.Delete)},
			want: []string{"Delete of AssignedPod"}},

		"one signature for all": {plugin: cordons, port: port{overlookInSignature: func(s *v1.PodSpec) { s.Tolerations = nil }},
			want: []string{"one signature but different answers", "pod of the same signature:"}},
		"a signature without effects": {plugin: taints, want: []string{"one signature", "effect:"}, port: port{overlookInSignature: func(s *v1.PodSpec) {
			for i := range s.Tolerations {
				s.Tolerations[i].Effect = ""
			}
		}}},
		"a signature without overhead": {plugin: fit, port: port{overlookInSignature: func(s *v1.PodSpec) { s.Overhead = nil }}, want: []string{"one signature"}},

		"a cluster of one": {plugin: cordons, port: port{wrongOn: func(_ fwk.NodeInfo, all []fwk.NodeInfo) bool { return len(all) == 1 }}},
		"the 1,025th node": {plugin: cordons, want: []string{"In all, the example has 1"},
			port: port{wrongOn: func(n fwk.NodeInfo, all []fwk.NodeInfo) bool { return len(all) > 1024 && all[1024] == n }}},
		"stale nodes": {plugin: cordons, port: port{stale: map[string]fwk.NodeInfo{}}, want: []string{"depends on earlier pods or changes"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := against(t, tc.plugin, tc.reference.of, tc.port.of)
			wantFailure(t, err, "port", tc.want...)
			if lines := strings.Count(err.Error(), "\n"); lines > 120 && tc.port.stale == nil {
				t.Errorf("the example has %d lines", lines)
			}
		})
	}
}

func TestAPortMayQueueMoreOften(t *testing.T) {
	agreement, err := against(t, names.NodeUnschedulable, nil, port{events: everyHint(fwk.Queue)}.of)
	if err != nil || !agreement.Exercised || len(agreement.Gaps) > 0 {
		t.Errorf("got %+v, %v", agreement, err)
	}
}

func TestAnErrorIsAnAnswerLikeAnyOther(t *testing.T) {
	failing := port{failOn: "node-3"}
	if _, err := against(t, names.NodeUnschedulable, failing.of, failing.of); err != nil {
		t.Error(err)
	}
	_, err := against(t, names.NodeUnschedulable, nil, failing.of)
	wantFailure(t, err, "port", "native: no error", "node-3: Error: broken")
	_, err = against(t, names.NodeUnschedulable, failing.of, nil)
	wantFailure(t, err, "port", "port:   no error")
}

func TestASignatureFlawOfTheReferenceIsNoted(t *testing.T) {
	flawed := port{overlookInSignature: func(s *v1.PodSpec) { s.Tolerations = nil }}
	agreement, err := against(t, names.NodeUnschedulable, flawed.of, flawed.of)
	if err != nil || len(agreement.Notes) != 1 || !strings.Contains(agreement.Notes[0], "native itself gives one signature") {
		t.Errorf("got %+v, %v", agreement, err)
	}
}
