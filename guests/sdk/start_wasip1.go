package sdk

import (
	"errors"
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

var (
	constructor func([]byte, Handle) (any, error)
	plugin      any
	events      []ClusterEvent
	// These are the plugin again, for the calls that every pod makes. A type assertion is slow when its code is cold.
	preFilter  PreFilterPlugin
	preScorer  PreScorePlugin
	normalizer ScoreExtensions
)

func register(c func([]byte, Handle) (any, error)) {
	if constructor != nil {
		panic("sdk.Register was called twice; a guest holds one plugin")
	}
	constructor = c
}

// start makes the plugin, and tells the host what it implements.
func start(d *abi.Decoder) {
	ops, err := construct(slices.Clone(d.Bytes()), host{Severity(d.Uint())})
	writeStatus(AsStatus(err))
	reply.Uint(uint64(ops))
	reply.Len(len(events))
	for _, event := range events {
		reply.Text(string(event.Resource))
		reply.Uint(uint64(event.Actions))
		reply.Bool(event.Hint != nil)
	}
}

func construct(config []byte, handle Handle) (ops abi.Ops, err error) {
	if constructor == nil {
		return 0, errors.New("no plugin is registered; call sdk.Register from an init function, as main does not run")
	}
	if plugin, err = constructor(config, handle); err != nil {
		return 0, err
	}
	preFilter, _ = plugin.(PreFilterPlugin)
	preScorer, _ = plugin.(PreScorePlugin)
	normalizer, _ = plugin.(ScoreExtensions)
	ops = 1<<abi.LiveHeap | 1<<abi.Collector | adaptToBatches() | adaptToSorting() |
		opsIf[EnqueueExtensions](1<<abi.Hint) |
		opsIf[SignPlugin](1<<abi.SignPod) |
		opsIf[PreEnqueuePlugin](1<<abi.PreEnqueue) |
		opsIf[PreFilterPlugin](1<<abi.PreFilter) |
		opsIf[PreFilterExtensions](1<<abi.AddPod|1<<abi.RemovePod) |
		opsIf[PostFilterPlugin](1<<abi.PostFilter) |
		opsIf[PreScorePlugin](1<<abi.PreScore) |
		opsIf[ScoreExtensions](1<<abi.NormalizeScore|1<<abi.NormalizeNodes) |
		opsIf[ReservePlugin](1<<abi.Reserve|1<<abi.Unreserve) |
		opsIf[PermitPlugin](1<<abi.Permit) |
		opsIf[PreBindPreFlightPlugin](1<<abi.PreBindPreFlight) |
		opsIf[PreBindPlugin](1<<abi.PreBind) |
		opsIf[BindPlugin](1<<abi.Bind) |
		opsIf[PostBindPlugin](1<<abi.PostBind)
	if partialOps()&^ops != 0 {
		return 0, errors.New("the plugin has half an interface: Reserve goes with Unreserve, and AddPod with RemovePod")
	}
	if p, ok := plugin.(EnqueueExtensions); ok {
		events = p.EventsToRegister()
	}
	if p, ok := plugin.(PeriodicPlugin); ok {
		period := p.Period()
		query.Int(int64(period))
		send(abi.SetPeriod)
	}
	return ops, nil
}

// partialOps returns those of the paired methods (Reserve and Unreserve, AddPod and
// RemovePod) that the plugin has, whether or not it has the other of the pair.
func partialOps() abi.Ops {
	return opsIf[interface {
		Reserve(*CycleState, *Pod, string) *Status
	}](1<<abi.Reserve) | opsIf[interface {
		Unreserve(*CycleState, *Pod, string)
	}](1<<abi.Unreserve) | opsIf[interface {
		AddPod(*CycleState, *Pod, *Pod, *NodeInfo) *Status
	}](1<<abi.AddPod) | opsIf[interface {
		RemovePod(*CycleState, *Pod, *Pod, *NodeInfo) *Status
	}](1<<abi.RemovePod)
}

func opsIf[Interface any](ops abi.Ops) abi.Ops {
	if _, ok := plugin.(Interface); ok {
		return ops
	}
	return 0
}
