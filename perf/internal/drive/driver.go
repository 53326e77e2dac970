// Package drive makes a plugin's calls for one pod in the framework's order,
// with nothing of the scheduler between them. The cycle tier times these
// calls, verify compares their answers, and the extender serves them.
package drive

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// Meter brackets the calls of each extension point. The driver keeps its own
// bookkeeping outside the brackets.
type Meter interface {
	Start()
	Stop(point.Point)
}

// Unmetered is the Meter that measures nothing.
type Unmetered struct{}

// Start implements Meter.
func (Unmetered) Start() {}

// Stop implements Meter.
func (Unmetered) Stop(point.Point) {}

// Driver calls the plugins and extenders of one arm, for one pod at a time.
type Driver struct {
	Meter Meter
	// Parallelizer, if set, spreads Filter and Score over its workers.
	Parallelizer fwk.Parallelizer
	Extenders    []fwk.Extender
	// RawScores leaves out NormalizeScore, and so allows scores of any size.
	RawScores bool
	// ListPending, if set, shows a pod to the plugins' listers until unlist is
	// called. Preemption looks up the pod that it is to make room for.
	ListPending func(*v1.Pod) (unlist func() error, err error)

	sign       []fwk.SignPlugin
	preEnqueue []fwk.PreEnqueuePlugin
	queueSort  []fwk.QueueSortPlugin
	preFilter  []fwk.PreFilterPlugin
	filter     []fwk.FilterPlugin
	postFilter []fwk.PostFilterPlugin
	preScore   []fwk.PreScorePlugin
	score      []fwk.ScorePlugin
	reserve    []fwk.ReservePlugin
	permit     []fwk.PermitPlugin
	preBind    []fwk.PreBindPlugin
	postBind   []fwk.PostBindPlugin
	// unregistered are the plugins whose events are not yet in hints.
	unregistered []fwk.Plugin
	hints        []hint

	// Answers go to buffers that are reused, so that no metered call is the
	// first to touch a page of ours.
	statuses []*fwk.Status
	scores   []fwk.NodeScoreList
}

// New returns a driver with no plugins and no meter.
func New() *Driver { return &Driver{Meter: Unmetered{}} }

// Add enables a plugin at the named plugin sets of a profile or, for nil, at
// all that it implements.
func (d *Driver) Add(p fwk.Plugin, sets []string) {
	on := func(at point.Point) bool { return sets == nil || slices.Contains(sets, at.PluginSet()) }
	// No plugin set turns signatures or hints off.
	enable(&d.sign, p, true)
	d.unregistered = append(d.unregistered, p)
	enable(&d.preEnqueue, p, on(point.PreEnqueue))
	enable(&d.queueSort, p, on(point.QueueSort))
	enable(&d.preFilter, p, on(point.PreFilter))
	enable(&d.filter, p, on(point.Filter))
	enable(&d.postFilter, p, on(point.PostFilter))
	enable(&d.preScore, p, on(point.PreScore))
	enable(&d.score, p, on(point.Score))
	enable(&d.reserve, p, on(point.Reserve))
	enable(&d.permit, p, on(point.Permit))
	enable(&d.preBind, p, on(point.PreBind))
	enable(&d.postBind, p, on(point.PostBind))
}

func enable[T fwk.Plugin](list *[]T, p fwk.Plugin, on bool) {
	if typed, ok := p.(T); ok && on {
		*list = append(*list, typed)
	}
}

// Choosers returns the plugins at each of the points that choose a pod's node, from PreFilter to Score.
func (d *Driver) Choosers() map[point.Point][]fwk.Plugin {
	return map[point.Point][]fwk.Plugin{
		point.PreFilter: asPlugins(d.preFilter),
		point.Filter:    asPlugins(d.filter),
		point.PreScore:  asPlugins(d.preScore),
		point.Score:     asPlugins(d.score),
	}
}

func asPlugins[T fwk.Plugin](typed []T) (plugins []fwk.Plugin) {
	for _, p := range typed {
		plugins = append(plugins, p)
	}
	return plugins
}

// Filters reports whether a plugin is enabled at Filter.
func (d *Driver) Filters() bool { return len(d.filter) > 0 }

// Scores reports whether a plugin is enabled at Score.
func (d *Driver) Scores() bool { return len(d.score) > 0 }

// PostFilters reports whether a plugin is enabled at PostFilter.
func (d *Driver) PostFilters() bool { return len(d.postFilter) > 0 }

// Cycle is one pod's way through a driver. Its slices hold until the driver's next cycle.
type Cycle struct {
	Pod *v1.Pod
	// Nodes are those that the cycle looks at.
	Nodes []fwk.NodeInfo
	// Statuses has, after [Cycle.Filter], the status of each of Nodes.
	Statuses []*fwk.Status
	// Feasible are the nodes to score.
	Feasible []fwk.NodeInfo
	// Narrowed has, after [Cycle.Filter], the nodes that PreFilter named. It is nil for all nodes.
	Narrowed *fwk.PreFilterResult
	// WaitsFor names, after [Cycle.Permit], the plugins that told the pod to wait, and Timeout says for how long.
	WaitsFor []string
	Timeout  time.Duration

	d      *Driver
	ctx    context.Context
	cancel context.CancelFunc
	state  *framework.CycleState
	// filters and scorers did not skip the pod. The scorers' lists are in d.scores.
	filters    []fwk.FilterPlugin
	scorers    []fwk.ScorePlugin
	priorities []extenderv1.HostPriorityList
	// answers has the plugins' statuses at each point that is called once for a pod.
	answers [point.Count][]*fwk.Status
}

// Status returns the first status other than Success that a plugin gave at a
// point that is called once for a pod, and whether any plugin was called there.
func (c *Cycle) Status(at point.Point) (status *fwk.Status, called bool) {
	for _, status := range c.answers[at] {
		if !status.IsSuccess() {
			return status, true
		}
	}
	return nil, len(c.answers[at]) > 0
}

// Begin starts a cycle with the context and state that the scheduler would give it.
func (d *Driver) Begin(ctx context.Context, pod *v1.Pod, nodes []fwk.NodeInfo) *Cycle {
	c := &Cycle{Pod: pod, Nodes: nodes, Feasible: nodes, d: d, state: framework.NewCycleState()}
	logger := klog.LoggerWithValues(klog.FromContext(ctx), "pod", klog.KObj(pod))
	c.ctx, c.cancel = context.WithCancel(klog.NewContext(ctx, logger))
	c.state.Write(framework.PodsToActivateKey, framework.NewPodsToActivate())
	return c
}

// End releases the cycle's context.
func (c *Cycle) End() { c.cancel() }

// Detach returns a cycle that goes on from here, beside the driver's later ones, as that of a waiting pod does.
// Ending c no longer affects it.
func (c *Cycle) Detach() *Cycle {
	detached := *c
	c.cancel = func() {}
	return &detached
}

// State is the state that the plugins get.
func (c *Cycle) State() fwk.CycleState { return c.state }

// callEach makes one call to each of plugins, under the meter, and returns their statuses.
func callEach[T fwk.Plugin](c *Cycle, at point.Point, plugins []T, call func(T) *fwk.Status) ([]*fwk.Status, error) {
	if len(plugins) == 0 {
		return nil, nil
	}
	statuses := make([]*fwk.Status, len(plugins))
	c.d.Meter.Start()
	for i, p := range plugins {
		statuses[i] = call(p)
	}
	c.d.Meter.Stop(at)
	c.answers[at] = statuses
	if i := slices.IndexFunc(statuses, (*fwk.Status).IsError); i >= 0 {
		return nil, fmt.Errorf("%s of %s failed for pod %s: %w", at, plugins[i].Name(), c.Pod.Name, statuses[i].AsError())
	}
	return statuses, nil
}

func (c *Cycle) failed(at point.Point, node fwk.NodeInfo, status *fwk.Status) error {
	return fmt.Errorf("%s failed for pod %s on node %s: %s: %s", at, c.Pod.Name, node.Node().Name, status.Code(), status.Message())
}

// notSkipped returns the plugins that did not answer Skip at the point before.
func notSkipped[T, Before fwk.Plugin](plugins []T, before []Before, statuses []*fwk.Status) []T {
	return slices.DeleteFunc(slices.Clone(plugins), func(p T) bool {
		i := slices.IndexFunc(before, func(b Before) bool { return b.Name() == p.Name() })
		return i >= 0 && statuses[i].IsSkip()
	})
}

// rejection returns the first status that turns the pod away, or nil.
func rejection(statuses []*fwk.Status) *fwk.Status {
	if i := slices.IndexFunc(statuses, (*fwk.Status).IsRejected); i >= 0 {
		return statuses[i]
	}
	return nil
}

// forNodes calls span so that it covers 0..n, and then finish, under the meter.
func (c *Cycle) forNodes(at point.Point, n int, span func(from, to int), finish func()) {
	one := func(i int) { span(i, i+1) }
	c.d.Meter.Start()
	if c.d.Parallelizer == nil {
		span(0, n)
	} else {
		c.d.Parallelizer.Until(c.ctx, n, one, at.String())
	}
	finish()
	c.d.Meter.Stop(at)
}

// cleared returns buffer with n zero elements.
func cleared[S ~[]E, E any](buffer S, n int) S {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
