package upstream

import (
	"slices"
	"strings"
	"testing"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// FuzzResults checks that whatever is accepted of a guest's results is safe to give to the framework.
func FuzzResults(f *testing.F) {
	f.Add([]byte(`{"a": 3, "b": 4}`), uint64(0))
	f.Add([]byte(`{"a": 3, "c": 4}`), uint64(4<<32|5))
	f.Add([]byte(`{"RegardingReference": {"Name": "p"}}`), uint64(1<<63))
	f.Add([]byte("\x01\x00\x00\x00\x3c\x00\x00\x00"), uint64(6))
	f.Fuzz(func(t *testing.T, data []byte, result uint64) {
		before := fwk.NodeScoreList{{Name: "b", Score: 1}, {Name: "a", Score: 2}}
		scores := slices.Clone(before)
		if err := applyScores(scores, data); scores[0].Name != "b" || scores[1].Name != "a" || err != nil && !slices.Equal(scores, before) {
			t.Errorf("the scores became %v, with the error %v", scores, err)
		}
		events, _ := decodeEvents(data)
		for _, e := range events {
			if e.Event.Resource == "" || e.Event.ActionType&^fwk.All != 0 {
				t.Errorf("the event %v was accepted", e.Event)
			}
		}
		if joined := strings.Join(splitNULs(data), "\x00"); joined != strings.TrimSuffix(string(data), "\x00") {
			t.Errorf("the names became %q", joined)
		}
		if event, err := decodeRecordedEvent(data); err == nil {
			event.RegardingReference.object()
		}
		for op := range abi.Op(len(exports)) {
			if o, _ := decodeResult(op, result, "why"); o.status.Code() < fwk.Success || o.status.Code() > fwk.Skip || op == abi.Permit && o.number < 0 {
				t.Errorf("%s accepted %#x", op, result)
			}
		}
	})
}
