package upstream

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tetratelabs/wazero/api"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

const (
	moduleAPI       = "k8s.io/api"
	moduleScheduler = "k8s.io/scheduler"
	moduleKlog      = "k8s.io/klog"
)

type hostFunction = sandbox.Import[*instance]

var imports = []hostFunction{
	namedGetter(moduleAPI, "node", (*instance).node),
	getter(moduleAPI, "nodeList", (*instance).nodeList),

	getter(moduleScheduler, "get_config", func(in *instance) []byte { return in.text(in.guest.module.GuestConfig()) }),
	getter(moduleScheduler, "currentPod", func(in *instance) []byte { return in.podProto(in.call.pod) }),
	getter(moduleScheduler, "targetPod", func(in *instance) []byte { return in.podProto(in.call.target) }),
	getter(moduleScheduler, "currentNodeName", func(in *instance) []byte { return in.text(in.call.nodeName) }),
	getter(moduleScheduler, "filteredNodeList", (*instance).filteredNodeList),
	namedGetter(moduleScheduler, "nodeImageStates", (*instance).nodeImageStates),
	getter(moduleScheduler, "nodeToStatusMap", (*instance).nodeToStatusMap),
	getter(moduleScheduler, "nodeScoreList", (*instance).nodeScoreList),

	setter("result.status_reason", func(in *instance, data []byte) { in.results.reason = string(data) }),
	setter("result.nominated_node_name", func(in *instance, data []byte) { in.results.nominated = string(data) }),
	setter("result.node_names", func(in *instance, data []byte) { in.results.nodeNames = splitNULs(data) }),
	setter("result.normalized_score_list", func(in *instance, data []byte) { in.results.scores = slices.Clone(data) }),
	setter("result.cluster_events", func(in *instance, data []byte) { in.results.events = must(decodeEvents(data)) }),
	setter("handle.eventrecorder.eventf", (*instance).eventf),
	aboutWaitingPod("handle.reject_waiting_pod", (*instance).rejectWaitingPod),
	aboutWaitingPod("handle.get_waiting_pod", (*instance).waitingPod),

	function(moduleKlog, "log", 3, 0, func(in *instance, stack []uint64) { in.log(stack, nil) }),
	function(moduleKlog, "logs", 5, 0, func(in *instance, stack []uint64) { in.log(stack, in.MustRead(stack[3], stack[4])) }),
	function(moduleKlog, "severity", 0, api.ValueTypeI32, func(in *instance, stack []uint64) { stack[0] = uint64(in.guest.module.LogSeverity()) }),
}

func function(module, name string, params int, result api.ValueType, f func(*instance, []uint64)) hostFunction {
	return hostFunction{Module: module, Name: name, Signature: sandbox.Signature{Params: params, Result: result}, Func: f}
}

// getter is (buf, limit) → len.
func getter(module, name string, value func(*instance) []byte) hostFunction {
	return function(module, name, 2, api.ValueTypeI32, func(in *instance, stack []uint64) {
		stack[0] = in.Offer(stack[0], stack[1], value(in))
	})
}

// namedGetter is (name, name_len, buf, limit) → len.
func namedGetter(module, name string, value func(in *instance, name []byte) []byte) hostFunction {
	return function(module, name, 4, api.ValueTypeI32, func(in *instance, stack []uint64) {
		stack[0] = in.Offer(stack[2], stack[3], value(in, in.MustRead(stack[0], stack[1])))
	})
}

// setter is (ptr, len).
func setter(name string, set func(*instance, []byte)) hostFunction {
	return function(moduleScheduler, name, 2, 0, func(in *instance, stack []uint64) { set(in, in.MustRead(stack[0], stack[1])) })
}

// aboutWaitingPod is (uid, uid_len, buf, limit).
func aboutWaitingPod(name string, value func(*instance, types.UID) []byte) hostFunction {
	return function(moduleScheduler, name, 4, 0, func(in *instance, stack []uint64) {
		in.Offer(stack[2], stack[3], value(in, types.UID(in.MustRead(stack[0], stack[1]))))
	})
}

func (in *instance) text(s string) []byte {
	in.value = append(in.value[:0], s...)
	return in.value
}

func (in *instance) podProto(pod *v1.Pod) []byte {
	if pod == nil {
		return nil
	}
	if pod != in.pod {
		in.encodedPod = must(pod.Marshal())
		in.pod = pod
	}
	return in.encodedPod
}

// nodeInfo prefers the call's own NodeInfo, which during preemption is not the snapshot's.
func (in *instance) nodeInfo(name []byte) fwk.NodeInfo {
	switch c := &in.call; {
	case !c.seesSnapshot:
		return nil
	case c.node != nil && c.nodeName == string(name):
		return c.node
	}
	if info, err := in.guest.handle.SnapshotSharedLister().NodeInfos().Get(string(name)); err == nil {
		return info
	}
	return nil
}

func (in *instance) node(name []byte) []byte {
	if info := in.nodeInfo(name); info != nil {
		return in.guest.encodings.proto(info.Node())
	}
	if lister := in.guest.lister; lister != nil && !in.call.seesSnapshot {
		if node, err := lister.Get(string(name)); err == nil {
			return in.guest.encodings.proto(node)
		}
	}
	return nil
}

func (in *instance) nodeImageStates(name []byte) []byte {
	if info := in.nodeInfo(name); info != nil {
		return in.guest.encodings.images(info)
	}
	return in.text("{}")
}

func (in *instance) allNodes() (nodes []*v1.Node) {
	if in.call.seesSnapshot {
		for _, info := range must(in.guest.handle.SnapshotSharedLister().NodeInfos().List()) {
			nodes = append(nodes, info.Node())
		}
	} else if in.guest.lister != nil {
		nodes = must(in.guest.lister.List(labels.Everything()))
	}
	return nodes
}

// nodeList joins the nodes' cached encodings into a v1.NodeList.
func (in *instance) nodeList() []byte {
	const itemsTag = 2<<3 | 2 // Field 2, with a length.
	in.value = in.value[:0]
	for _, node := range in.allNodes() {
		proto := in.guest.encodings.proto(node)
		in.value = append(binary.AppendUvarint(append(in.value, itemsTag), uint64(len(proto))), proto...)
	}
	return in.value
}

func (in *instance) filteredNodeList() []byte {
	if in.call.feasible == nil {
		return in.text("[]")
	}
	return must(json.Marshal(in.call.feasible))
}

func (in *instance) nodeToStatusMap() []byte {
	codes := map[string]fwk.Code{}
	if in.call.statuses != nil {
		for _, node := range in.allNodes() {
			if status := in.call.statuses.Get(node.Name); !status.IsSuccess() {
				codes[node.Name] = status.Code()
			}
		}
	}
	return must(json.Marshal(codes))
}

func (in *instance) nodeScoreList() []byte {
	scores := make(map[string]int64, len(in.call.scores))
	for _, s := range in.call.scores {
		scores[s.Name] = s.Score
	}
	return must(json.Marshal(scores))
}

// scheduler returns the handle, which a guest that is only being inspected does not have.
func (in *instance) scheduler() fwk.Handle {
	if in.guest.handle == nil {
		panic(errors.New("it asked about the scheduler while starting"))
	}
	return in.guest.handle
}

func (in *instance) eventf(data []byte) {
	e := must(decodeRecordedEvent(data))
	if regarding := e.RegardingReference.object(); regarding != nil && !in.call.replayed {
		in.scheduler().EventRecorder().Eventf(regarding, e.RelatedReference.object(), e.Eventtype, e.Reason, e.Action, "%s", e.Note)
	}
}

func (in *instance) rejectWaitingPod(uid types.UID) []byte {
	answer := make([]byte, 8)
	if !in.call.replayed && in.scheduler().RejectWaitingPod(uid) {
		answer[0] = 1
	}
	return answer
}

func (in *instance) waitingPod(uid types.UID) []byte {
	if waiting := in.scheduler().GetWaitingPod(uid); waiting != nil {
		return must(waiting.GetPod().Marshal())
	}
	return make([]byte, 8)
}

// log takes (severity, msg, msg_len).
func (in *instance) log(stack []uint64, keysAndValues []byte) {
	if message := in.MustRead(stack[1], stack[2]); !in.call.replayed {
		in.guest.module.Log(in.call.ctx, int32(stack[0]), string(message), splitNULs(keysAndValues))
	}
}
