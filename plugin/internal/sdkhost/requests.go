package sdkhost

import (
	"errors"
	"fmt"
	"time"

	"github.com/tetratelabs/wazero/api"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// This file answers the guest's requests, and trusts nothing in them.

var imports = []sandbox.Import[*instance]{
	{Module: abi.ImportModule, Name: abi.ImportRequest, Signature: sandbox.Signature{Params: 5, Result: api.ValueTypeI32}, Func: func(in *instance, stack []uint64) {
		if err := in.serve(abi.Request(stack[0]), in.MustRead(stack[1], stack[2])); err != nil {
			panic(err)
		}
		stack[0] = in.Offer(stack[3], stack[4], in.answer.Buf)
	}},
	{Module: abi.ImportModule, Name: abi.ImportReread, Signature: sandbox.Signature{Params: 1}, Func: func(in *instance, stack []uint64) {
		in.Offer(stack[0], uint64(len(in.answer.Buf)), in.answer.Buf)
	}},
}

var errNoScheduler = errors.New("it asked about the scheduler while starting")

// serve leaves its reply in in.answer. An error ends the guest's call.
func (in *instance) serve(request abi.Request, message []byte) error {
	in.answer.Reset()
	d := abi.NewDecoder(message)
	var err error
	switch request {
	case abi.ObjectPart:
		err = in.serveObjectPart(objectID(d.Uint()), abi.Part(d.Uint()))
	case abi.ObjectField:
		err = in.serveObjectField(objectID(d.Uint()), d.Texts())
	case abi.ObjectJSON:
		err = in.serveObjectJSON(objectID(d.Uint()))
	case abi.NodeInfoPart, abi.CallNodes, abi.SnapshotNodes, abi.SnapshotNode, abi.SnapshotSize:
		err = in.serveNodes(request, &d)
	case abi.FeatureEnabled:
		err = in.serveFeatureEnabled(d.Text())
	case abi.Log:
		in.guest.module.Log(in.running().ctx, int32(d.Uint()), d.Text(), d.Texts())
	case abi.Event, abi.WaitingPods, abi.AllowWaitingPod, abi.RejectWaitingPod:
		err = in.servePods(request, &d)
	case abi.RunFilterPlugins, abi.RunPreScorePlugins, abi.RunScorePlugins:
		err = in.runPlugins(request, &d)
	case abi.WatchSelectors, abi.ServiceSelectors, abi.ControllerSelector, abi.HasDeviceClass:
		err = in.serveListers(request, &d)
	case abi.Watch, abi.WatchNominations, abi.SetPeriod, abi.EnablePreemption:
		err = in.serveWish(request, &d)
	case abi.Activate:
		err = in.serveActivate(&d)
	case abi.FindVictims, abi.Preempt:
		err = in.servePreemption(request, &d)
	case abi.AskAgain:
		err = in.running().setAskAgain(time.Duration(d.Int()))
	case abi.Try:
		return in.try(message)
	default:
		err = fmt.Errorf("it made request %d, which this host does not know", request)
	}
	if err != nil {
		return err
	}
	return d.End()
}

// try serves a request that may come from a goroutine which has outlived its call. What it asks for
// may be long gone, and the pod of the running call must not pay for that. It still counts as a fault.
func (in *instance) try(message []byte) error {
	last := len(message) - 1
	if last < 0 || abi.Request(message[last]) == abi.Try {
		return abi.ErrMalformed
	}
	err := in.serve(abi.Request(message[last]), message[:last])
	if err != nil {
		_ = in.Report(inGoroutine, err) // It is logged and counted, and no call fails.
		in.answer.Reset()
	}
	in.answer.Bool(err == nil)
	return nil
}

func (in *instance) serveObjectPart(id objectID, part abi.Part) error {
	object, err := in.objects.get(id)
	if err != nil {
		return err
	}
	if part == abi.Annotations || part == abi.Proto {
		in.guest.module.GotAnnotations.Store(true)
	}
	ok, err := writeObjectPart(&in.answer, object, part)
	if !ok {
		return fmt.Errorf("a %T has no part %d", object, part)
	}
	in.earnGrace(fetchedPart{object: object, part: part})
	return err
}

func (in *instance) snapshotNodes() ([]fwk.NodeInfo, error) {
	if in.guest.handle == nil || in.guest.handle.SnapshotSharedLister() == nil {
		return nil, errors.New("there is no snapshot")
	}
	return in.guest.handle.SnapshotSharedLister().NodeInfos().List()
}

func (in *instance) serveNodes(request abi.Request, d *abi.Decoder) error {
	// At any other time the scheduler may be writing to the snapshot.
	c := in.running()
	if !abi.SeeSnapshot.Has(c.op) {
		return errors.New("it read the snapshot or a NodeInfo, which can be done only from PreFilter to Permit")
	}
	switch request {
	case abi.NodeInfoPart:
		s, err := in.nodes.slot(d.Uint())
		if err != nil {
			return err
		}
		part := abi.Part(d.Uint())
		err = in.writeNodeInfoPart(&in.answer, s, part)
		in.earnGrace(fetchedPart{slot: s, part: part})
		return err
	case abi.CallNodes:
		in.writeNodes(c.list)
		return nil
	}
	nodes, err := in.snapshotNodes()
	if err != nil {
		return err
	}
	if request == abi.SnapshotSize {
		in.answer.Len(len(nodes))
		return nil
	}
	in.nodes.readsSnapshot = true
	if c.cycle.noPreFilter {
		in.syncTable(nodes)
	}
	if request == abi.SnapshotNode {
		node, err := in.guest.handle.SnapshotSharedLister().NodeInfos().Get(d.Text())
		if nodes = nil; err == nil {
			nodes = []fwk.NodeInfo{node}
		}
	}
	in.writeNodes(nodes)
	return nil
}

func (in *instance) writeNodes(nodes []fwk.NodeInfo) {
	// The running call may be a batch, which still needs its own positions.
	positions := in.nodes.positions
	in.nodes.positions = nil
	in.answer.Buf = in.appendRuns(in.answer.Buf, nodes)
	in.nodes.positions = positions
	in.AddGrace(in.nodes.updatesGrace())
	in.nodes.writeUpdates(&in.answer)
}

func (in *instance) servePods(request abi.Request, d *abi.Decoder) error {
	handle, name := in.guest.handle, in.guest.module.Name()
	if handle == nil || in.running().op == abi.Init {
		return errNoScheduler
	}
	switch request {
	case abi.Event:
		pod, err := in.objects.pod(objectID(d.Uint()))
		if err != nil {
			return err
		}
		handle.EventRecorder().Eventf(pod, nil, d.Text(), d.Text(), d.Text(), "%s", d.Text())
	case abi.WaitingPods:
		var pods []*v1.Pod
		handle.IterateOverWaitingPods(func(w fwk.WaitingPod) { pods = append(pods, w.GetPod()) })
		in.answer.Len(len(pods))
		for _, pod := range pods {
			in.answer.Uint(uint64(in.lend(pod)))
		}
	case abi.AllowWaitingPod:
		waiting := handle.GetWaitingPod(types.UID(d.Text()))
		if in.answer.Bool(waiting != nil); waiting != nil {
			waiting.Allow(name)
		}
	case abi.RejectWaitingPod:
		waiting, message := handle.GetWaitingPod(types.UID(d.Text())), d.Text()
		in.answer.Bool(waiting != nil && waiting.Reject(name, message))
	}
	return nil
}
