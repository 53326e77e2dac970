package plugin

import (
	"io"
	"time"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// The framework finds a plugin's extension points by its type. For most of them, an answer that
// changes nothing is as good as lacking the method. For SignPod and Score it is not.

// common is a [Plugin] without those two.
type common interface {
	fwk.PreEnqueuePlugin
	fwk.EnqueueExtensions
	fwk.PreFilterPlugin
	fwk.FilterPlugin
	fwk.PostFilterPlugin
	fwk.PreScorePlugin
	fwk.ReservePlugin
	fwk.PermitPlugin
	fwk.PreBindPlugin
	fwk.BindPlugin
	fwk.PostBindPlugin
	io.Closer
	LockHeld() time.Duration
	LastFault() string
}

type withSignPod interface {
	common
	fwk.SignPlugin
}

type withScore interface {
	common
	fwk.ScorePlugin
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
		return &struct{ withSignPod }{p}
	case scores:
		return &struct{ withScore }{p}
	}
	return &struct{ common }{p}
}
