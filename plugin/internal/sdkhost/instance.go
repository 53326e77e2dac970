package sdkhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tetratelabs/wazero/api"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/callstats"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// maxSuspended ends a PostFilter that runs the framework's plugins in an endless loop.
const maxSuspended = 30 * time.Second

// instance is a guest instance and the host's record of what it holds.
type instance struct {
	*sandbox.Instance
	guest *Guest

	objects objects
	nodes   nodes
	cycles  idPool
	wishes  wishes
	// watched has the number of each object in the guest's stores.
	watched map[watchedName]objectID
	// queued is nil until the first comparison of the queue's pods.
	queued *queuedPods
	// ended are the cycles that have ended since the last call. The next call tells the guest.
	ended     []uint32
	allocated uint64
	// reserved has the pod of each cycle that has reached Reserve or Permit, until it ends.
	reserved map[*cycleRefs]types.UID
	// lostToWindowOf is the cycle in whose window the instance failed, if it did.
	// followsWindow is set for the instance that has then taken that cycle over.
	lostToWindowOf *cycle
	followsWindow  bool

	// calls[0] is the running call. While a PostFilter waits for the framework to run
	// its plugins, the framework can call this guest again, and that is calls[1].
	calls     [2]call
	functions [2]api.Function
	stacks    [2][2]uint64
	depth     int

	inbox, inboxSize uint32
	// request is the message to the guest, and answer the reply to one of the guest's.
	request, answer abi.Encoder
	// decoder is a field so that it is not allocated for each call.
	decoder abi.Decoder
}

// call is one call into the guest, with what the guest may ask about during it.
type call struct {
	ctx context.Context
	op  abi.Op
	// variant, if set, is the faster Op that the guest gets in the place of op.
	variant abi.Op
	pod     *v1.Pod
	// cycle is nil for the calls of the scheduling queue.
	cycle *cycle
	// state and statuses are PostFilter's, which runs the framework's plugins on clones of the state.
	state    fwk.CycleState
	statuses fwk.NodeToStatusReader
	// nodes are sent with the call. list is the argument of PreFilter or PreScore,
	// which is sent only if the guest asks for it.
	nodes, list []fwk.NodeInfo
	// isWindow is set for a Filter that is made before the scheduler has asked about its nodes.
	isWindow bool
	// askAgain is where the guest's request of that name goes. It is nil in the calls that cannot wait.
	askAgain *time.Duration

	// fetched are the parts that the guest has asked for.
	fetched fetchedParts
	// excused is how long it has waited for the framework.
	excused time.Duration
	// lent are the objects that the guest can read until the call ends.
	lent []objectID
	// scoring is the clone of state that PostFilter scores on.
	scoring fwk.CycleState
}

// idPool hands out small numbers, from 1, and reuses those that are given back.
type idPool struct {
	last uint32
	free []uint32
}

func (p *idPool) take() uint32 {
	if last := len(p.free) - 1; last >= 0 {
		id := p.free[last]
		p.free = p.free[:last]
		return id
	}
	p.last++
	return p.last
}

func (p *idPool) give(id uint32) { p.free = append(p.free, id) }

// running returns the innermost call.
func (in *instance) running() *call { return &in.calls[in.depth] }

// lend makes an object readable for the rest of the running call.
func (in *instance) lend(object runtime.Object) objectID {
	id := in.objects.hold(object)
	c := in.running()
	c.lent = append(c.lent, id)
	return id
}

// invoke makes a call; arguments and results may be nil. An error has discarded the instance.
func (in *instance) invoke(c *call, arguments func(*abi.Encoder), results func(*abi.Decoder)) error {
	timer := callstats.Start()
	running := in.running()
	lent := running.lent[:0]
	*running = *c
	running.lent = lent

	in.writeHeader(running)
	if arguments != nil {
		arguments(&in.request)
	}
	reply, err := in.exchange(cmp.Or(c.variant, c.op))
	if err == nil {
		in.decoder = abi.NewDecoder(reply)
		if results != nil {
			results(&in.decoder)
		}
		if err = in.decoder.End(); err != nil {
			err = fmt.Errorf("its reply is wrong: %w", err)
		}
	}

	for _, id := range running.lent {
		in.objects.release(id)
	}
	*running = call{ctx: in.guest.module.Context(), lent: running.lent[:0]}
	in.guest.totals.Stop(c.op, timer)
	if err != nil {
		return in.fail(c, err)
	}
	return nil
}

func (in *instance) writeHeader(c *call) {
	e := &in.request
	in.nodes.call++
	e.Buf = in.appendRuns(e.Buf[:0], c.nodes)
	e.Len(len(in.ended))
	for _, id := range in.ended {
		e.Uint(uint64(id))
	}
	in.ended = in.ended[:0]
	in.SetGrace(in.nodes.updatesGrace())
	if c.op == abi.Init {
		in.SetGrace(sandbox.MaxGrace)
	}
	in.nodes.writeUpdates(e)
	switch {
	case c.cycle != nil:
		e.Uint(uint64(c.cycle.refs.id))
		e.Uint(uint64(c.cycle.refs.podID(c.pod)))
	case c.pod != nil:
		e.Uint(0)
		e.Uint(uint64(in.lend(c.pod)))
	default:
		e.Uint(0)
		e.Uint(0)
	}
}

// exchange hands in.request to the guest and returns a view of its reply.
func (in *instance) exchange(op abi.Op) ([]byte, error) {
	stack, size := in.stacks[in.depth][:], uint32(len(in.request.Buf))
	if size > in.inboxSize {
		stack[0] = 2 * uint64(size)
		if err := in.Call(in.Function(abi.ExportInbox), stack); err != nil {
			return nil, err
		}
		in.inbox, in.inboxSize = uint32(stack[0]), 2*size
	}
	if err := in.Write(in.inbox, in.request.Buf); err != nil {
		return nil, err
	}
	if in.functions[in.depth] == nil {
		in.functions[in.depth] = in.Function(abi.ExportCall)
	}
	stack[0], stack[1] = uint64(op), uint64(size)
	if err := in.Call(in.functions[in.depth], stack); err != nil {
		return nil, err
	}
	return in.Read(uint32(stack[0]>>32), uint32(stack[0]))
}

// suspended runs work without the lock, so that the framework can call this
// guest from it. Those calls nest inside the running one, and have all returned
// by the time the lock is held again. The framework's time, which can include requests
// to the API server, does not count towards the guest's limit, up to [maxSuspended] in a call.
func (in *instance) suspended(work func()) {
	began := time.Now()
	in.depth++
	in.guest.mu.Unlock()
	defer func() {
		in.guest.mu.Lock()
		in.depth--
		c := in.running()
		excused := min(time.Since(began), maxSuspended-c.excused)
		c.excused += excused
		in.AddGrace(excused)
		if in.Dead() {
			panic(errors.New("it failed in another call, made while it waited for the framework"))
		}
	}()
	work()
}
