package plugin

import (
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// The framework finds a plugin's extension points by its type. For most of them, an answer that
// changes nothing is as good as lacking the method. For SignPod and Score it is not.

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

// ForFramework returns the value for a factory to hand to the framework. That is p, less two methods:
//
//   - It has no SignPod if the guest filters or scores and does not sign. The framework
//     then turns opportunistic batching off once, and does not ask for every pod.
//   - It has no Score if the guest has none. In a profile without
//     scorers, the scheduler then stops at the first feasible node.
func (p *Plugin) ForFramework() fwk.Plugin {
	signs := p.ops&signed == 0 || p.ops.Has(abi.SignPod)
	scores := p.ops&scoring != 0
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
