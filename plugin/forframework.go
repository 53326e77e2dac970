package plugin

import (
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sdkhost"
)

// The framework finds a plugin's extension points by its type. For most of them, an answer that
// changes nothing is as good as lacking the method. For SignPod, Score and QueueSort it is not.

// hidden is the type of a field that hides the embedded plugin's method of the same
// name. Embedding a narrower interface instead would add an indirect call for every node.
type hidden struct{}

type withoutScore struct {
	Score hidden
	*Plugin
}

type withoutSignPod struct {
	SignPod hidden
	*Plugin
}

type withoutBoth struct {
	Score, SignPod hidden
	*Plugin
}

// sorter gives a plugin the method of fwk.QueueSortPlugin.
type sorter struct{ guest *sdkhost.Guest }

func (s sorter) Less(a, b fwk.QueuedEntityInfo) bool { return s.guest.Less(a, b) }

// ForFramework returns the value for a factory to hand to the framework. That is p, with three differences:
//
//   - It has no SignPod if the guest filters or scores and does not sign. The framework
//     then turns opportunistic batching off once, and does not ask for every pod.
//   - It has no Score if the guest has none. In a profile without
//     scorers, the scheduler then stops at the first feasible node.
//   - It has Less if the guest sorts the queue. A profile must have exactly one such plugin.
func (p *Plugin) ForFramework() fwk.Plugin {
	signs := p.ops&signed == 0 || p.ops.Has(abi.SignPod)
	scores := p.ops&scoring != 0
	if p.ops.Has(abi.Less) {
		return p.sorting(signs, scores)
	}
	switch {
	case signs && scores:
		return p
	case signs:
		return &withoutScore{Plugin: p}
	case scores:
		return &withoutSignPod{Plugin: p}
	}
	return &withoutBoth{Plugin: p}
}

func (p *Plugin) sorting(signs, scores bool) fwk.QueueSortPlugin {
	less := sorter{p.sdk}
	switch {
	case signs && scores:
		return &struct {
			*Plugin
			sorter
		}{p, less}
	case signs:
		return &struct {
			withoutScore
			sorter
		}{withoutScore{Plugin: p}, less}
	case scores:
		return &struct {
			withoutSignPod
			sorter
		}{withoutSignPod{Plugin: p}, less}
	}
	return &struct {
		withoutBoth
		sorter
	}{withoutBoth{Plugin: p}, less}
}
