package main

import (
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

var (
	hostname = sdk.NewSymbol("kubernetes.io/hostname")
	zone     = sdk.NewSymbol("topology.kubernetes.io/zone")
	noValue  = sdk.NewSymbol("")
)

// constraint is one of a pod's constraints, with the pods that it has counted in each domain.
type constraint struct {
	sdk.SpreadConstraint
	namespace sdk.Symbol
	counts    map[sdk.Symbol]int
}

// constraintsOf returns the pod's own constraints with DoNotSchedule, or those without.
func (p *Spread) constraintsOf(pod *sdk.Pod, doNotSchedule bool) (all []constraint) {
	for _, c := range pod.SpreadConstraints() {
		if c.DoNotSchedule != doNotSchedule {
			continue
		}
		for _, key := range c.MatchLabelKeys {
			if value, ok := pod.LabelSet().Get(key); ok && p.matchLabelKeys && c.Selector != nil {
				same := sdk.Requirement{Key: key, Operator: sdk.OpIn, Values: []sdk.Symbol{value}}
				c.Selector = &sdk.Selector{Requirements: append(slices.Clip(c.Selector.Requirements), same)}
			}
		}
		all = append(all, constraint{SpreadConstraint: c, namespace: pod.NamespaceSymbol()})
	}
	return all
}

// defaultConstraints spreads a pod among those that share its Services and its controller.
func (p *Spread) defaultConstraints(pod *sdk.Pod) []constraint {
	listers := p.handle.(sdk.Listers)
	var requirements []sdk.Requirement
	for _, service := range listers.ServiceSelectors(pod.NamespaceSymbol().String()) {
		if service.Matches(pod.LabelSet()) {
			requirements = append(requirements, service.Requirements...)
		}
	}
	controller := listers.ControllerSelector(pod)
	if controller != nil && !sdk.Rejected(controller.Requirements) {
		requirements = append(requirements, controller.Requirements...)
	}
	if len(requirements) == 0 {
		return nil
	}
	over := func(key sdk.Symbol, maxSkew int) constraint {
		c := sdk.SpreadConstraint{TopologyKey: key, MaxSkew: maxSkew, HonorNodeAffinity: true, Selector: &sdk.Selector{Requirements: requirements}}
		return constraint{SpreadConstraint: c, namespace: pod.NamespaceSymbol()}
	}
	return []constraint{over(hostname, 3), over(zone, 5)}
}

// hasRejectedSelector reports whether Kubernetes rejects the selector of one of the constraints. The API server keeps old pods that have such.
func hasRejectedSelector(constraints []constraint) bool {
	for i := range constraints {
		selector := constraints[i].Selector
		if selector != nil && sdk.Rejected(selector.Requirements) {
			return true
		}
	}
	return false
}

func hasKeys(node *sdk.Node, constraints []constraint) bool {
	labels := node.LabelSet()
	for i := range constraints {
		if _, ok := labels.Get(constraints[i].TopologyKey); !ok {
			return false
		}
	}
	return true
}

// domainOf takes a missing label for an empty one.
func (c *constraint) domainOf(node *sdk.Node) sdk.Symbol {
	if value, ok := node.LabelSet().Get(c.TopologyKey); ok {
		return value
	}
	return noValue
}

func (c *constraint) selects(pod *sdk.Pod) bool {
	return pod.NamespaceSymbol() == c.namespace && c.Selector.Matches(pod.LabelSet())
}

// podsOn counts the selected pods that are not being deleted. An empty selector counts none.
func (c *constraint) podsOn(node *sdk.NodeInfo) (count int) {
	if c.Selector == nil || len(c.Selector.Requirements) == 0 {
		return 0
	}
	for _, pod := range node.Pods() {
		if pod.NamespaceSymbol() == c.namespace && !pod.Terminating() && c.Selector.Matches(pod.LabelSet()) {
			count++
		}
	}
	return count
}

// reach is the nodes on which a pod could run, by its affinity and its tolerations.
type reach struct {
	pod         *sdk.Pod
	required    *sdk.RequiredNodes
	comparisons bool
}

func (p *Spread) reachOf(pod *sdk.Pod) *reach {
	return &reach{pod, sdk.NewRequiredNodes(pod), p.comparisons}
}

// includes reports whether the constraint's policies let the node's pods count.
func (r *reach) includes(c *constraint, node *sdk.Node) bool {
	return (!c.HonorNodeAffinity || r.required.Matches(node)) && (!c.HonorTaints || !sdk.Repels(node, r.pod, r.comparisons))
}
