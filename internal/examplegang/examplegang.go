// Package examplegang is the native twin of guests/examples/gang, which says what it does. It is
// written as an out-of-tree plugin would be: with an informer of its own, and an index on the scheduler's pods.
package examplegang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/util"
)

const (
	// Name is the plugin's name.
	Name = "ExampleGang"
	// Resource is the custom resource, as events and a guest's argument watch name it.
	Resource = "gangs.v1.example.schedbench.dev"
	// Label has the name of a pod's Gang.
	Label = "example.schedbench.dev/gang"
)

// Plugin binds the members of a gang together or not at all.
type Plugin struct {
	handle       fwk.Handle
	logger       klog.Logger
	pauseSeconds int
	gangs        cache.Store
	pods         cache.Indexer
	stop         context.CancelFunc

	// mu guards the rest. Less and the hint run under the queue's lock and must not take it, since the plugin calls the queue while it holds it.
	mu sync.Mutex
	// stages has the members that have reached Permit.
	stages map[types.UID]stage
	// pauses has the gangs that have failed, each with the seconds until it is tried again.
	pauses map[cache.ObjectName]int
}

var (
	_ fwk.QueueSortPlugin   = (*Plugin)(nil)
	_ fwk.EnqueueExtensions = (*Plugin)(nil)
	_ fwk.SignPlugin        = (*Plugin)(nil)
	_ fwk.PreFilterPlugin   = (*Plugin)(nil)
	_ fwk.ReservePlugin     = (*Plugin)(nil)
	_ fwk.PermitPlugin      = (*Plugin)(nil)
)

// New is the plugin's factory.
func New(ctx context.Context, obj runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	args := struct {
		PauseSeconds int `json:"pauseSeconds"`
	}{30}
	if err := frameworkruntime.DecodeInto(obj, &args); err != nil {
		return nil, fmt.Errorf(`%s takes a configuration like {"pauseSeconds": 30}: %w`, Name, err)
	}
	if handle.KubeConfig() == nil {
		return nil, errors.New("the scheduler has no kubeconfig; pass it scheduler.WithKubeConfig")
	}
	ctx, stop := context.WithCancel(ctx)
	p := &Plugin{
		handle:       handle,
		logger:       klog.FromContext(ctx),
		pauseSeconds: args.PauseSeconds,
		stop:         stop,
		stages:       map[types.UID]stage{},
		pauses:       map[cache.ObjectName]int{},
	}
	if err := p.startInformers(ctx); err != nil {
		stop()
		return nil, err
	}
	go p.countDownPauses(ctx)
	return p, nil
}

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return Name }

// Close ends the plugin's goroutines. The framework calls it.
func (p *Plugin) Close() error {
	p.stop()
	return nil
}

// Less puts the higher priority first, and then what has waited longer. All members
// of a gang count as waiting since it was created, so no other pod comes between them.
func (p *Plugin) Less(a, b fwk.QueuedEntityInfo) bool {
	if a.GetPriority() != b.GetPriority() {
		return a.GetPriority() > b.GetPriority()
	}
	keyA, keyB := keyOfEntry(a), keyOfEntry(b)
	return cmp.Or(
		p.waitingSince(a, keyA).Compare(p.waitingSince(b, keyB)),
		cmp.Compare(keyA.Namespace, keyB.Namespace),
		cmp.Compare(keyA.Name, keyB.Name),
		a.GetTimestamp().Compare(b.GetTimestamp()),
	) < 0
}

// keyOfEntry puts Kubernetes' own pod groups in no gang.
func keyOfEntry(entry fwk.QueuedEntityInfo) cache.ObjectName {
	if queued, ok := entry.(*framework.QueuedPodInfo); ok {
		return keyOf(queued.Pod)
	}
	return noGang
}

func (p *Plugin) waitingSince(entry fwk.QueuedEntityInfo, key cache.ObjectName) time.Time {
	if gang := p.gang(key); gang != nil {
		return gang.CreationTimestamp.Time
	}
	return entry.GetTimestamp()
}

// EventsToRegister has a rejected pod tried again when its Gang appears or its spec changes.
func (*Plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return []fwk.ClusterEventWithHint{{Event: fwk.ClusterEvent{Resource: Resource, ActionType: fwk.Add | fwk.Update}, QueueingHintFn: isOwnGangChanged}}, nil
}

func isOwnGangChanged(_ klog.Logger, pod *v1.Pod, oldObj, newObj any) (fwk.QueueingHint, error) {
	before, after, err := util.As[*unstructured.Unstructured](oldObj, newObj)
	if err != nil {
		return fwk.Queue, err
	}
	if keyOf(pod) == cache.MetaObjectToName(after) && (before == nil || specOf(before) != specOf(after)) {
		return fwk.Queue, nil
	}
	return fwk.QueueSkip, nil
}

// SignPod tells the scheduler that the members of one gang get the same answers, so it may batch them.
func (*Plugin) SignPod(_ context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	key := keyOf(pod)
	return []fwk.SignFragment{{Key: Label, Value: []string{key.Namespace, key.Name}}}, nil
}

// PreFilter keeps a gang that cannot be completed from taking any room.
func (p *Plugin) PreFilter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	key := keyOf(pod)
	if key == noGang {
		return nil, fwk.NewStatus(fwk.Skip)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, status := p.check(key, p.members(key))
	return nil, status
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (*Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// Permit holds a member back, unless it completes its gang. It then lets the others go too.
func (p *Plugin) Permit(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	key := keyOf(pod)
	if key == noGang {
		return nil, 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	members := p.members(key)
	spec, status := p.check(key, members) // Things may have changed since PreFilter.
	if !status.IsSuccess() {
		return status, 0
	}
	p.stages[pod.UID] = allowed // This counts it, and keeps it from being activated.
	if p.countPlaced(members) >= spec.size {
		p.allowWaiting(members)
		return nil, 0
	}
	if len(p.membersAt(members, waiting)) == 0 {
		// The gang holds room from now on, so the others should not sit out a back-off.
		p.activatePending(members)
	}
	p.stages[pod.UID] = waiting
	return fwk.NewStatus(fwk.Wait), spec.timeout
}

// Reserve is here only because Unreserve comes with it.
func (*Plugin) Reserve(context.Context, fwk.CycleState, *v1.Pod, string) *fwk.Status { return nil }

// Unreserve runs for a member that has timed out, was deleted or preempted while it waited, or failed to bind.
func (p *Plugin) Unreserve(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) {
	key := keyOf(pod)
	if key == noGang {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.stages, pod.UID)
	p.rejectWaiting(p.members(key), "another member of the gang has failed")
	p.pauses[key] = p.pauseSeconds
}

func (p *Plugin) countDownPauses(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.tick()
		case <-ctx.Done():
			return
		}
	}
}

func (p *Plugin) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range p.pauses {
		p.pauses[key]--
		if p.pauses[key] <= 0 {
			delete(p.pauses, key)
			p.advance(key)
		}
	}
}
