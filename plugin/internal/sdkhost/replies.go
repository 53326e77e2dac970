package sdkhost

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file reads the guest's replies, and trusts nothing in them.

// guestStatus is a status as the guest gave it; nil is success.
type guestStatus struct {
	code    fwk.Code
	reasons []string
}

// status returns a new Status each time, because the framework writes to it.
func (v *guestStatus) status() *fwk.Status {
	if v == nil {
		return nil
	}
	return fwk.NewStatus(v.code, v.reasons...)
}

func readStatus(d *abi.Decoder) *guestStatus {
	code, reasons := d.Uint(), d.Texts()
	if code > uint64(fwk.Pending) {
		d.Fail(fmt.Errorf("%d is not a status code", code))
		return nil
	}
	if fwk.Code(code) == fwk.Success {
		return nil
	}
	return &guestStatus{fwk.Code(code), reasons}
}

func writeStatus(e *abi.Encoder, status *fwk.Status) {
	e.Uint(uint64(status.Code()))
	if status == nil {
		e.Len(0)
	} else {
		e.Texts(status.Reasons())
	}
}

// batch is the reply to Filter or Score. It is a view of the guest's memory.
type batch struct {
	scores, indexes []byte
	// statuses are what the indexes refer to. The first is success.
	statuses []*guestStatus
}

// onlySuccess is the statuses of a batch in which no node failed.
var onlySuccess = []*guestStatus{nil}

var errNoSuchStatus = errors.New("the status index of a node is out of range")

func readBatch(d *abi.Decoder, op abi.Op, nodes int) (b batch, ok bool) {
	if op == abi.Score {
		b.scores = readScores(d, nodes)
	}
	b.indexes, b.statuses = d.Bytes(), slices.Clip(onlySuccess)
	if len(b.indexes) != 4*nodes {
		d.Fail(fmt.Errorf("it has %d status indexes for %d nodes", len(b.indexes)/4, nodes))
	}
	for range d.Len() {
		b.statuses = append(b.statuses, readStatus(d))
	}
	return b, d.End() == nil
}

// readDeclined reads a Filter reply that has no answers, and leaves any other unread.
func readDeclined(d *abi.Decoder) bool {
	ahead := *d
	indexes := ahead.Bytes()
	if len(indexes) > 0 || ahead.Len() > 0 {
		return false
	}
	*d = ahead
	return true
}

func (b *batch) score(i int) int64 { return int64(binary.LittleEndian.Uint64(b.scores[8*i:])) }

// statusIndex returns the index in b.statuses of the i-th node's status.
func (b *batch) statusIndex(d *abi.Decoder, i int) uint32 {
	index := binary.LittleEndian.Uint32(b.indexes[4*i:])
	if uint64(index) >= uint64(len(b.statuses)) {
		d.Fail(errNoSuchStatus)
		return 0
	}
	return index
}

func readScores(d *abi.Decoder, nodes int) []byte {
	scores := d.Bytes()
	if len(scores) != 8*nodes {
		d.Fail(fmt.Errorf("it has %d scores for %d nodes", len(scores)/8, nodes))
		return nil
	}
	return scores
}

// initReply is the reply to Init.
type initReply struct {
	refusal *guestStatus
	ops     abi.Ops
	events  []event
}

type event struct {
	fwk.ClusterEvent
	hasHint bool
}

func readInitReply(d *abi.Decoder) initReply {
	reply := initReply{refusal: readStatus(d), ops: abi.Ops(d.Uint())}
	for range d.Len() {
		resource, actions := d.Text(), d.Uint()
		if resource == "" || actions == 0 || actions&^uint64(fwk.All) != 0 {
			d.Fail(fmt.Errorf("EventsToRegister gave the resource %q with the actions %#x", resource, actions))
			break
		}
		reply.events = append(reply.events, event{fwk.ClusterEvent{Resource: fwk.EventResource(resource), ActionType: fwk.ActionType(actions)}, d.Bool()})
	}
	return reply
}

// readFragments returns a signature's fragments as one JSON object.
func readFragments(d *abi.Decoder) []byte {
	values := map[string]json.RawMessage{}
	for range d.Len() {
		key, value := d.Text(), d.Bytes()
		if !json.Valid(value) {
			d.Fail(fmt.Errorf("the value of the signature's fragment %q is not JSON", key))
			return nil
		}
		values[key] = value
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		d.Fail(err)
	}
	return encoded
}

func readPreFilterResult(d *abi.Decoder) *fwk.PreFilterResult {
	if narrows, names := d.Bool(), d.Texts(); narrows {
		return &fwk.PreFilterResult{NodeNames: sets.New(names...)}
	}
	return nil
}

func readPostFilterResult(d *abi.Decoder) *fwk.PostFilterResult {
	if nominates, name := d.Bool(), d.Text(); nominates {
		return &fwk.PostFilterResult{NominatingInfo: &fwk.NominatingInfo{NominatedNodeName: name, NominatingMode: fwk.ModeOverride}}
	}
	return nil
}
