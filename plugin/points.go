package plugin

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/internal/point"
)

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
func ExtensionPoints() []string { return point.Names(^abi.Ops(0)) }

// profilePoints returns where a profile must enable a guest that needs these calls.
func profilePoints(needs abi.Ops) (names []string) {
	if needs&abi.Binding != 0 {
		// They tell the host for how long to keep a pod's state.
		needs |= 1<<abi.Reserve | 1<<abi.PostBind
	}
	for _, p := range point.All() {
		if needs&p.Calls() != 0 {
			names = append(names, p.PluginSet())
		}
	}
	return slices.Compact(names)
}

// allowedOps returns the calls that a limit leaves. Events and signatures are never left out.
func allowedOps(limit []string) abi.Ops {
	allowed := ^abi.Ops(0)
	for p := range point.Count {
		if len(limit) > 0 && !slices.Contains(limit, p.String()) {
			allowed &^= p.Calls()
		}
	}
	return allowed
}
