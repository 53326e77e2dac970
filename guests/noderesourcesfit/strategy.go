package main

import "github.com/schedbench/schedbench/guests/sdk"

// strategy is any way to score other than the default, which score.go has written out.
type strategy struct {
	kind      strategyKind
	resources []weighted
	// shape is for followsShape, by rising utilization.
	shape []shapePoint
}

type strategyKind int

const (
	leastAllocated strategyKind = iota
	mostAllocated
	followsShape
)

// weighted is a resource that counts towards a node's score.
type weighted struct {
	Name   string `json:"name"`
	Weight int64  `json:"weight"`
}

// shapePoint gives the score, from 0 to 10, of a resource that is used to that percentage.
type shapePoint struct {
	Utilization int64 `json:"utilization"`
	Score       int64 `json:"score"`
}

// demand is what a pod adds to one of the strategy's resources.
type demand struct {
	weighted
	amount int64
	// hasDeviceClass is set if a node that lacks the resource may have devices for it.
	hasDeviceClass bool
}

// demandsOf leaves out the extended resources that the pod does not ask for.
func (s *strategy) demandsOf(total sdk.ResourceList, listers sdk.Listers) (demands []demand) {
	for _, r := range s.resources {
		switch q, _ := total.Get(r.Name); {
		case r.Name == sdk.ResourceCPU:
			demands = append(demands, demand{weighted: r, amount: q.Milli})
		case r.Name == sdk.ResourceMemory || r.Name == sdk.ResourceEphemeralStorage:
			demands = append(demands, demand{weighted: r, amount: q.Value()})
		case q.Milli > 0:
			demands = append(demands, demand{r, q.Value(), listers.HasDeviceClass(r.Name)})
		}
	}
	return demands
}

// on returns how much of the resource a node would use with the pod, and how much it has.
func (d *demand) on(node *sdk.Usage) (used, allocatable int64) {
	switch d.Name {
	case sdk.ResourceCPU:
		return node.NonZeroRequested.MilliCPU + d.amount, node.Allocatable.MilliCPU
	case sdk.ResourceMemory:
		return node.NonZeroRequested.Memory + d.amount, node.Allocatable.Memory
	case sdk.ResourceEphemeralStorage:
		return node.Requested.EphemeralStorage + d.amount, node.Allocatable.EphemeralStorage
	}
	return node.Requested.Scalar[d.Name] + d.amount, node.Allocatable.Scalar[d.Name]
}

// score is the weighted mean over the resources that the node has.
func (s *strategy) score(demands []demand, node *sdk.Usage) (int64, *sdk.Status) {
	var sum, weights int64
	for i := range demands {
		d := &demands[i]
		used, allocatable := d.on(node)
		if allocatable == 0 && d.hasDeviceClass {
			return 0, sdk.NewStatus(sdk.Error, "this NodeResourcesFit cannot score the devices behind "+d.Name)
		}
		if allocatable == 0 {
			continue
		}
		score := s.scoreOf(min(used, allocatable), allocatable)
		// Where a shape gives 0, the resource does not count at all.
		if score > 0 || s.kind != followsShape {
			sum += score * d.Weight
			weights += d.Weight
		}
	}
	switch {
	case weights == 0:
		return 0, nil
	case s.kind == followsShape:
		return (2*sum + weights) / (2 * weights), nil // Only this mean is rounded to the nearest.
	}
	return sum / weights, nil
}

func (s *strategy) scoreOf(used, allocatable int64) int64 {
	switch s.kind {
	case leastAllocated:
		return shareLeft(used, allocatable)
	case mostAllocated:
		return sdk.MaxScore * used / allocatable
	}
	const scale = sdk.MaxScore / 10
	percent := 100 * used / allocatable
	// The shape is level before its first point and after its last, and straight in between.
	from := s.shape[0]
	for _, to := range s.shape[1:] {
		if from.Utilization < percent && percent < to.Utilization {
			return scale*from.Score + scale*(to.Score-from.Score)*(percent-from.Utilization)/(to.Utilization-from.Utilization)
		}
		if percent >= to.Utilization {
			from = to
		}
	}
	return scale * from.Score
}
