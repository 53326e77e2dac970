package main

import (
	"math"

	"github.com/schedbench/schedbench/guests/sdk"
)

var noPreScore = sdk.NewStatus(sdk.Error, "PodTopologySpread must be enabled at PreScore too")

// preferences are the constraints that only rank nodes.
type preferences struct {
	constraints []constraint
	// weights has what a pod counts for under each constraint: the more domains, the more.
	weights []float64
	// needsKeys is set for a pod's own constraints. A node that lacks one of their keys is then unranked, and scores 0.
	needsKeys bool
	unranked  map[string]bool
}

func (s *preferences) ranks(node *sdk.Node) bool { return !s.needsKeys || hasKeys(node, s.constraints) }

// PreScore counts the pods in each domain that has a feasible node.
func (p *Spread) PreScore(cycle *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) *sdk.Status {
	s := &preferences{constraints: p.constraintsOf(pod, false), needsKeys: len(pod.SpreadConstraints()) > 0}
	if !s.needsKeys && p.systemDefaults {
		s.constraints = p.defaultConstraints(pod)
	}
	if len(s.constraints) == 0 {
		return skip
	}
	if hasRejectedSelector(s.constraints) {
		return badSelector
	}
	s.unranked = map[string]bool{}
	feasible := nodes.List()
	for _, info := range feasible {
		if !s.ranks(info.Node()) {
			s.unranked[info.Node().Name()] = true
		}
	}
	for i := range s.constraints {
		domains := len(feasible) - len(s.unranked)
		if c := &s.constraints[i]; c.TopologyKey != hostname { // Score counts a single node's pods itself.
			s.count(c, feasible, p.handle.Nodes().List(), p.reachOf(pod))
			domains = len(c.counts)
		}
		s.weights = append(s.weights, math.Log(float64(domains+2)))
	}
	stateOf(cycle).preferences = s
	return nil
}

func (s *preferences) count(c *constraint, feasible, all []*sdk.NodeInfo, reach *reach) {
	c.counts = map[sdk.Symbol]int{}
	for _, info := range feasible {
		if s.ranks(info.Node()) {
			c.counts[c.domainOf(info.Node())] = 0
		}
	}
	for _, info := range all {
		if node, pods := info.Node(), c.podsOn(info); pods > 0 && s.ranks(node) && reach.includes(c, node) {
			if count, wanted := c.counts[c.domainOf(node)]; wanted {
				c.counts[c.domainOf(node)] = count + pods
			}
		}
	}
}

// Score is higher the more crowded the node's domains are. A larger maxSkew waters the differences down.
func (*Spread) Score(cycle *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	s := stateOf(cycle).preferences
	labels := node.Node().LabelSet()
	if s == nil {
		return 0, noPreScore
	}
	var crowding float64
	for i := range s.constraints {
		c := &s.constraints[i]
		switch domain, ok := labels.Get(c.TopologyKey); {
		case !ok && s.needsKeys:
			return 0, nil
		case ok && c.TopologyKey == hostname:
			crowding += float64(c.podsOn(node))*s.weights[i] + float64(c.MaxSkew-1)
		case ok:
			crowding += float64(c.counts[domain])*s.weights[i] + float64(c.MaxSkew-1)
		}
	}
	return int64(math.Round(crowding)), nil
}

// NormalizeScore turns the order round, so that the least crowded node gets the highest score.
func (*Spread) NormalizeScore(cycle *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	s := stateOf(cycle).preferences
	if s == nil {
		return noPreScore
	}
	ranked := func(score *sdk.NodeScore) bool { return len(s.unranked) == 0 || !s.unranked[score.Name] }
	least := int64(math.MaxInt64)
	most := int64(0)
	for i := range scores {
		if ranked(&scores[i]) {
			least = min(least, scores[i].Score)
			most = max(most, scores[i].Score)
		}
	}
	for i := range scores {
		switch score := &scores[i]; {
		case !ranked(score):
		case most == 0:
			score.Score = sdk.MaxScore
		default:
			score.Score = sdk.MaxScore * (most + least - score.Score) / most
		}
	}
	return nil
}
