package drive

import (
	"fmt"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// LeftOut is the status of a node that is not among those that PreFilter named.
var LeftOut = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "left out by PreFilter")

// Filter runs PreEnqueue, PreFilter on all the snapshot's nodes, and Filter on
// c.Nodes. It sets c.Statuses and c.Feasible.
func (c *Cycle) Filter(all []fwk.NodeInfo) error {
	c.d.statuses = cleared(c.d.statuses, len(c.Nodes))
	c.Statuses = c.d.statuses
	var err error
	if c.filters, err = c.preFilter(all); err != nil {
		return err
	}
	c.runFilters()
	if err := c.collectFeasible(); err != nil {
		return err
	}
	for _, extender := range c.d.Extenders {
		if extender.IsFilter() && len(c.Feasible) > 0 {
			if err := c.filterByExtender(extender); err != nil {
				return err
			}
		}
	}
	return nil
}

// preFilter marks the nodes that are ruled out before Filter, and returns the
// plugins to run on the others.
func (c *Cycle) preFilter(all []fwk.NodeInfo) ([]fwk.FilterPlugin, error) {
	statuses, err := callEach(c, point.PreEnqueue, c.d.preEnqueue, func(p fwk.PreEnqueuePlugin) *fwk.Status {
		return p.PreEnqueue(c.ctx, c.Pod)
	})
	narrowings := make([]*fwk.PreFilterResult, 0, len(c.d.preFilter))
	if err == nil && rejection(statuses) == nil {
		statuses, err = callEach(c, point.PreFilter, c.d.preFilter, func(p fwk.PreFilterPlugin) *fwk.Status {
			result, status := p.PreFilter(c.ctx, c.state, c.Pod, all)
			narrowings = append(narrowings, result)
			return status
		})
	}
	if err != nil {
		return nil, err
	}
	if rejected := rejection(statuses); rejected != nil {
		for i := range c.Statuses {
			c.Statuses[i] = rejected
		}
		return nil, nil
	}
	for i, narrowed := range narrowings {
		if !statuses[i].IsSkip() {
			c.Narrowed = c.Narrowed.Merge(narrowed)
		}
	}
	if !c.Narrowed.AllNodes() {
		for i, node := range c.Nodes {
			if !c.Narrowed.NodeNames.Has(node.Node().Name) {
				c.Statuses[i] = LeftOut
			}
		}
	}
	return notSkipped(c.d.filter, c.d.preFilter, statuses), nil
}

func (c *Cycle) runFilters() {
	if len(c.filters) == 0 {
		return
	}
	ctx := c.ctx
	state := fwk.CycleState(c.state)
	pod := c.Pod
	nodes := c.Nodes
	statuses := c.Statuses
	filters := c.filters
	c.forNodes(point.Filter, len(nodes), func(from, to int) {
		for i := from; i < to; i++ {
			for _, p := range filters {
				if !statuses[i].IsSuccess() {
					break
				}
				statuses[i] = p.Filter(ctx, state, pod, nodes[i])
			}
		}
	}, func() {})
}

// collectFeasible makes a new list for each pod, as the scheduler does.
func (c *Cycle) collectFeasible() error {
	c.Feasible = make([]fwk.NodeInfo, 0, len(c.Nodes))
	for i, status := range c.Statuses {
		switch {
		case status.IsSuccess():
			c.Feasible = append(c.Feasible, c.Nodes[i])
		case !status.IsRejected():
			return c.failed(point.Filter, c.Nodes[i], status)
		}
	}
	return nil
}

func (c *Cycle) filterByExtender(extender fwk.Extender) error {
	c.d.Meter.Start()
	_, failed, unresolvable, err := extender.Filter(c.Pod, c.Feasible)
	c.d.Meter.Stop(point.Filter)
	if err != nil {
		return fmt.Errorf("the extender's filter request failed for pod %s: %w", c.Pod.Name, err)
	}
	for i, node := range c.Nodes {
		if reason, ok := unresolvable[node.Node().Name]; ok {
			c.Statuses[i] = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, reason)
		} else if reason, ok := failed[node.Node().Name]; ok {
			c.Statuses[i] = fwk.NewStatus(fwk.Unschedulable, reason)
		}
	}
	return c.collectFeasible()
}
