package drive

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

var rejectedByAnother = fwk.NewStatus(fwk.Unschedulable, "node(s) were rejected by another plugin")

// PostFilter runs PostFilter as if another plugin had rejected every node that
// passed. It follows [Cycle.Filter], and is the cycle's last call. It returns
// the nominated node, if any; [Cycle.Status] has the status.
func (c *Cycle) PostFilter() (nominated string, err error) {
	if gated, _ := c.Status(point.PreEnqueue); len(c.d.postFilter) == 0 || gated.IsRejected() {
		return "", nil
	}
	rejected := make(map[string]*fwk.Status, len(c.Nodes))
	for i, node := range c.Nodes {
		status := c.Statuses[i]
		if status.IsSuccess() {
			status = rejectedByAnother
		}
		rejected[node.Node().Name] = status
	}
	return c.PostFilterOn(framework.NewNodeToStatus(rejected, fwk.NewStatus(fwk.UnschedulableAndUnresolvable)))
}

// PostFilterOn is [Cycle.PostFilter] for a cycle whose filters the caller has run, on [Cycle.State].
func (c *Cycle) PostFilterOn(statuses fwk.NodeToStatusReader) (nominated string, err error) {
	if c.d.ListPending != nil {
		unlist, listErr := c.d.ListPending(c.Pod)
		if listErr != nil {
			return "", listErr
		}
		defer func() { err = errors.Join(err, unlist()) }()
	}
	_, err = callEach(c, point.PostFilter, c.d.postFilter, func(p fwk.PostFilterPlugin) *fwk.Status {
		result, status := p.PostFilter(c.ctx, c.state, c.Pod, statuses)
		if result != nil && result.Mode() == fwk.ModeOverride {
			nominated = result.NominatedNodeName
		}
		return status
	})
	return nominated, err
}

// FilterChanged asks about a node as preemption and nominated pods do: on copies
// of the node and the state, from which some pods are removed and to which others
// are then added. It follows [Cycle.Filter], and is not metered.
func (c *Cycle) FilterChanged(node fwk.NodeInfo, removed, added []fwk.PodInfo) (*fwk.Status, error) {
	state := c.state.Clone()
	node = node.Snapshot()
	extensions := c.extensions()
	for _, pod := range removed {
		if err := node.RemovePod(klog.FromContext(c.ctx), pod.GetPod()); err != nil {
			return nil, err
		}
		for _, e := range extensions {
			if status := e.RemovePod(c.ctx, state, c.Pod, pod, node); !status.IsSuccess() {
				return nil, fmt.Errorf("RemovePod failed for pod %s: %w", c.Pod.Name, status.AsError())
			}
		}
	}
	for _, pod := range added {
		node.AddPodInfo(pod)
		for _, e := range extensions {
			if status := e.AddPod(c.ctx, state, c.Pod, pod, node); !status.IsSuccess() {
				return nil, fmt.Errorf("AddPod failed for pod %s: %w", c.Pod.Name, status.AsError())
			}
		}
	}
	for _, p := range c.filters {
		if status := p.Filter(c.ctx, state, c.Pod, node); status.IsRejected() {
			return status, nil
		} else if !status.IsSuccess() {
			return nil, c.failed(point.Filter, node, status)
		}
	}
	return nil, nil
}

// extensions returns the AddPod and RemovePod of the plugins that filter for this pod.
func (c *Cycle) extensions() (all []fwk.PreFilterExtensions) {
	for _, p := range c.d.preFilter {
		filters := slices.ContainsFunc(c.filters, func(f fwk.FilterPlugin) bool { return f.Name() == p.Name() })
		if extensions := p.PreFilterExtensions(); extensions != nil && filters {
			all = append(all, extensions)
		}
	}
	return all
}
