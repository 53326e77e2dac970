package plugin

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

// points are the extension points in the framework's order, with the calls that make up each.
var points = []struct {
	name string
	ops  abi.Ops
	// within is the point of a scheduler profile that it belongs to, if not its own.
	within string
}{
	{name: "PreEnqueue", ops: 1 << abi.PreEnqueue},
	{name: "PreFilter", ops: 1<<abi.PreFilter | 1<<abi.AddPod | 1<<abi.RemovePod},
	{name: "Filter", ops: 1 << abi.Filter},
	{name: "PostFilter", ops: 1 << abi.PostFilter},
	{name: "PreScore", ops: 1 << abi.PreScore},
	{name: "Score", ops: 1 << abi.Score},
	{name: "NormalizeScore", ops: 1 << abi.NormalizeScore, within: "Score"},
	{name: "Reserve", ops: 1<<abi.Reserve | 1<<abi.Unreserve},
	{name: "Permit", ops: 1 << abi.Permit},
	{name: "PreBind", ops: 1<<abi.PreBindPreFlight | 1<<abi.PreBind},
	{name: "Bind", ops: 1 << abi.Bind},
	{name: "PostBind", ops: 1 << abi.PostBind},
}

const (
	// filtering are the calls that a Skip from PreFilter would leave out.
	filtering abi.Ops = 1<<abi.AddPod | 1<<abi.RemovePod | 1<<abi.Filter
	// scoring are those that a Skip from PreScore would.
	scoring abi.Ops = 1<<abi.Score | 1<<abi.NormalizeScore
	// signed are the calls that a pod's signature must cover.
	signed = abi.Choosing &^ (1 << abi.PostFilter)
	// rejecting are the calls after which a pod waits for an event.
	rejecting abi.Ops = 1<<abi.PreEnqueue | 1<<abi.PreFilter | 1<<abi.Filter | 1<<abi.Reserve | 1<<abi.Permit
)

// ExtensionPoints returns the names that [Args.ExtensionPoints] takes, in the framework's order.
func ExtensionPoints() []string { return pointNames(^abi.Ops(0)) }

func pointNames(ops abi.Ops) (names []string) {
	for _, point := range points {
		if ops&point.ops != 0 {
			names = append(names, point.name)
		}
	}
	return names
}

// profilePoints returns where a profile must enable a guest that needs these calls.
func profilePoints(needs abi.Ops) (names []string) {
	if needs&abi.Binding != 0 {
		// They tell the host for how long to keep a pod's state.
		needs |= 1<<abi.Reserve | 1<<abi.PostBind
	}
	for _, point := range points {
		if needs&point.ops != 0 {
			names = append(names, cmp.Or(point.within, point.name))
		}
	}
	return slices.Compact(names)
}

// allowedOps returns the calls that a limit leaves. Events and signatures are never left out.
func allowedOps(limit []string) abi.Ops {
	allowed := ^abi.Ops(0)
	for _, point := range points {
		if len(limit) > 0 && !slices.Contains(limit, point.name) {
			allowed &^= point.ops
		}
	}
	return allowed
}
