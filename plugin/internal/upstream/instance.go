package upstream

import (
	"context"
	"fmt"
	"math"

	"github.com/tetratelabs/wazero/api"
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/callstats"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// instance is a guest instance. Only the cycle that has acquired it from the pool may call it.
type instance struct {
	*sandbox.Instance
	guest     *Guest
	functions [len(exports)]api.Function
	stack     [1]uint64

	call    call
	results results
	// value is the last one offered to the guest, kept for its buffer.
	value []byte
	// pod is the last pod asked for, and encodedPod its protobuf.
	pod        *v1.Pod
	encodedPod []byte

	// The rest is under pool.mu.
	holder *claim
	busy   bool
	// lastUsed orders instances by age.
	lastUsed uint64
	// lastCycle is the value of pool.cycles at its last use.
	lastCycle uint64
}

// call is one call into the guest, with what the guest may ask about during it.
type call struct {
	ctx         context.Context
	op          abi.Op
	pod, target *v1.Pod
	node        fwk.NodeInfo
	nodeName    string
	feasible    []string
	statuses    fwk.NodeToStatusReader
	scores      fwk.NodeScoreList
	// replayed calls leave no logs or events, and reject no pods.
	replayed bool
	// seesSnapshot is false when the scheduler may be writing to the snapshot.
	seesSnapshot bool
}

// results are what the guest has handed back during a call.
type results struct {
	reason, nominated string
	nodeNames         []string
	scores            []byte
	events            []fwk.ClusterEventWithHint
}

// reply is a call's status, and the other half of an i64 result.
type reply struct {
	status *fwk.Status
	number int32
}

func (g *Guest) startInstance() (*instance, error) {
	in := &instance{guest: g, call: call{ctx: g.module.Context()}}
	in.Instance = g.module.NewInstance(in)
	if err := in.Start(); err != nil {
		return nil, in.Fail(abi.Init, err)
	}
	return in, nil
}

// invoke makes a call and leaves its results in in.results. An error has discarded the instance.
func (in *instance) invoke(c *call) (reply, error) {
	if in.functions[c.op] == nil {
		in.functions[c.op] = in.Function(exports[c.op].name)
	}
	in.call = *c
	in.results = results{}
	in.stack[0] = 0
	timer := startTimer(c.op)
	err := in.Call(in.functions[c.op], in.stack[:])
	in.guest.totals.Stop(c.op, timer)
	in.call = call{}
	var o reply
	if err == nil {
		o, err = decodeResult(c.op, in.stack[0], in.results.reason)
	}
	if err != nil {
		return reply{}, in.Fail(opName(c.op), err)
	}
	return o, nil
}

func startTimer(op abi.Op) callstats.Timer {
	if op == abi.Filter || op == abi.Score { // These are called for every node.
		return callstats.StartSampled()
	}
	return callstats.Start()
}

// opName names a call in a fault.
type opName abi.Op

func (d opName) String() string {
	if abi.Op(d) == abi.Hint {
		return "EventsToRegister"
	}
	return abi.Op(d).String()
}

func decodeResult(op abi.Op, result uint64, reason string) (o reply, err error) {
	code := uint32(result)
	switch {
	case exports[op].result == 0:
		code = 0
	case op == abi.Permit:
		code = uint32(result >> 32)
		o.number = int32(min(uint32(result), math.MaxInt32))
	case exports[op].result == api.ValueTypeI64:
		o.number = int32(result >> 32)
	}
	switch mode := fwk.NominatingMode(o.number); {
	case code > uint32(fwk.Skip):
		return reply{}, fmt.Errorf("it returned %d, which is not a status code", code)
	case op == abi.PostFilter && mode != fwk.ModeNoop && mode != fwk.ModeOverride:
		return reply{}, fmt.Errorf("it returned %d, which is not a nominating mode", mode)
	case code != 0 && reason != "":
		o.status = fwk.NewStatus(fwk.Code(code), reason)
	case code != 0:
		o.status = fwk.NewStatus(fwk.Code(code))
	}
	return o, nil
}
