package main

import (
	"maps"
	"math"
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

const skewedReason = "node(s) didn't match pod topology spread constraints"

var (
	skewed      = sdk.NewStatus(sdk.Unschedulable, skewedReason)
	unlabelled  = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, skewedReason+" (missing required label)")
	noPreFilter = sdk.NewStatus(sdk.Error, "PodTopologySpread must be enabled at PreFilter too")
)

// limits are the constraints that a node must not break.
type limits struct {
	reach       *reach
	constraints []constraint
	// most has, for each constraint, the most pods that a domain may have before it takes this one.
	most []int
}

func (l *limits) clone() *limits {
	if l == nil {
		return nil
	}
	clone := &limits{l.reach, slices.Clone(l.constraints), slices.Clone(l.most)}
	for i := range clone.constraints {
		clone.constraints[i].counts = maps.Clone(l.constraints[i].counts)
	}
	return clone
}

// setMost follows from the emptiest domain, which counts as 0 while there are too few domains.
func (l *limits) setMost(i int) {
	c := &l.constraints[i]
	least := 0
	if len(c.counts) >= c.MinDomains {
		least = math.MaxInt32
		for _, count := range c.counts {
			least = min(least, count)
		}
	}
	l.most[i] = least + c.MaxSkew
	if c.selects(l.reach.pod) {
		l.most[i]--
	}
}

// PreFilter counts the pods in each domain.
func (p *Spread) PreFilter(cycle *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) ([]string, *sdk.Status) {
	constraints := p.constraintsOf(pod, true)
	if len(constraints) == 0 || p.resizePreemption && pod.ResizeDeferred() {
		return nil, skip
	}
	if hasRejectedSelector(constraints) {
		return nil, badSelector
	}
	l := &limits{p.reachOf(pod), constraints, make([]int, len(constraints))}
	all := nodes.List()
	for i := range constraints {
		c := &constraints[i]
		c.counts = map[sdk.Symbol]int{}
		for _, info := range all {
			if node := info.Node(); hasKeys(node, constraints) && l.reach.includes(c, node) {
				c.counts[c.domainOf(node)] += c.podsOn(info)
			}
		}
		l.setMost(i)
	}
	stateOf(cycle).limits = l
	return nil, nil
}

// AddPod implements sdk.PreFilterExtensions.
func (*Spread) AddPod(cycle *sdk.CycleState, _, added *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	return stateOf(cycle).limits.change(added, node.Node(), 1)
}

// RemovePod implements sdk.PreFilterExtensions.
func (*Spread) RemovePod(cycle *sdk.CycleState, _, removed *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	return stateOf(cycle).limits.change(removed, node.Node(), -1)
}

func (l *limits) change(pod *sdk.Pod, node *sdk.Node, by int) *sdk.Status {
	if l == nil {
		return noPreFilter
	}
	for i := range l.constraints {
		if c := &l.constraints[i]; c.selects(pod) && hasKeys(node, l.constraints) && l.reach.includes(c, node) {
			c.counts[c.domainOf(node)] += by
			l.setMost(i)
		}
	}
	return nil
}

// Filter implements sdk.FilterPlugin.
func (*Spread) Filter(cycle *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	l := stateOf(cycle).limits
	labels := node.Node().LabelSet()
	if l == nil {
		return noPreFilter
	}
	for i := range l.constraints {
		c := &l.constraints[i]
		if domain, ok := labels.Get(c.TopologyKey); !ok {
			return unlabelled
		} else if c.counts[domain] > l.most[i] {
			return skewed
		}
	}
	return nil
}
