package sdkhost

import (
	"encoding/json"
	"testing"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

func TestWrongBatchesAreRefused(t *testing.T) {
	const score, success = "\x08\x07\x00\x00\x00\x00\x00\x00\x00", "\x04\x00\x00\x00\x00"
	for reply, want := range map[string]string{
		score + success + "\x00":                  "",
		"\x00" + success + "\x00":                 "it has 0 scores for 1 nodes",
		score + "\x00\x00":                        "it has 0 status indexes for 1 nodes",
		score + "\x04\x01\x00\x00\x00\x00":        errNoSuchStatus.Error(),
		score + success + "\x01\x09\x00":          "9 is not a status code",
		score + success + "\x00more":              abi.ErrMalformed.Error(),
		score + success + "\xff\xff\xff\xff\x0f?": abi.ErrMalformed.Error(),
	} {
		d := abi.NewDecoder([]byte(reply))
		if b, ok := readBatch(&d, abi.Score, 1); ok && (b.statusIndex(&d, 0) != 0 || b.score(0) != 7) {
			t.Errorf("%q was misread", reply)
		}
		if err := d.End(); (err == nil) != (want == "") || err != nil && err.Error() != want {
			t.Errorf("%q: got %v, want %q", reply, err, want)
		}
	}
}

// FuzzReplies checks that whatever is accepted of a reply is safe to give to the framework.
func FuzzReplies(f *testing.F) {
	f.Add([]byte("\x04\x01\x00\x00\x00\x01\x02\x01\x02no"), uint8(1))
	f.Add([]byte("\x08\x07\x00\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x00\x00"), uint8(1))
	f.Add([]byte("\x00\x00\x08\x01\x04Node\x01\x01"), uint8(0))
	f.Add([]byte("\x01\x01k\x02{}"), uint8(0))
	f.Fuzz(func(t *testing.T, reply []byte, nodes uint8) {
		decoder := func() *abi.Decoder { return new(abi.NewDecoder(reply)) }
		for _, op := range []abi.Op{abi.Filter, abi.Score} {
			d := decoder()
			b, ok := readBatch(d, op, int(nodes))
			for i := 0; ok && i < int(nodes); i++ {
				if op == abi.Score {
					b.score(i)
				}
				if code := b.statuses[b.statusIndex(d, i)].status().Code(); code < fwk.Success || code > fwk.Pending {
					t.Errorf("the code %d was accepted", code)
				}
			}
		}
		for _, e := range readInitReply(decoder()).events {
			if e.ActionType&^fwk.All != 0 {
				t.Errorf("the event %v was accepted", e)
			}
		}
		if _, err := json.Marshal(readFragments(decoder())); err != nil {
			t.Error(err)
		}
		readPreFilterResult(decoder())
		readPostFilterResult(decoder())
	})
}

// FuzzRequests checks that no request from a guest in Filter makes the host panic.
func FuzzRequests(f *testing.F) {
	for request := range uint8(abi.Preempt + 2) {
		f.Add(request, []byte{1, 2})
	}
	f.Fuzz(func(t *testing.T, request uint8, message []byte) {
		if abi.Request(request) == abi.Log || abi.Request(request) == abi.Try {
			t.Skip("it would write to the log")
		}
		node := framework.NewNodeInfo(&v1.Pod{})
		node.SetNode(&v1.Node{})
		in := &instance{Instance: &sandbox.Instance{}, guest: &Guest{module: &sandbox.Module{}}, objects: objects{held: map[objectID]heldObject{}}}
		in.calls[0] = call{ctx: t.Context(), op: abi.Filter, cycle: &cycle{}, list: []fwk.NodeInfo{node}}
		in.objects.hold(&v1.Pod{})
		in.appendRuns(nil, in.calls[0].list)
		if err := in.serve(abi.Request(request), message); err == nil && needsScheduler(abi.Request(request)) {
			t.Errorf("request %d succeeded with no scheduler", request)
		}
	})
}

func needsScheduler(request abi.Request) bool {
	return request >= abi.Event && request != abi.ObjectField && request != abi.ObjectJSON
}
