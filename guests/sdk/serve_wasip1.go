package sdk

import (
	"runtime"

	"github.com/schedbench/schedbench/guests/abi"
)

// cycle is one CycleState of the scheduler's.
type cycle struct {
	state CycleState
	pod   *Pod
}

var (
	// cycles are numbered by the host, which uses a number again once its cycle has ended.
	cycles []*cycle
	// reply is written only after the plugin's method has returned, because
	// other calls are served while PostFilter waits for the host.
	reply abi.Encoder
)

// newCycles has cycles with their pods and the pods' data, each in one allocation.
var newCycles stock[struct {
	cycle cycle
	pod   Pod
	data  PodData
}]

func newCycle(podID uint64) *cycle {
	all := newCycles.take()
	all.pod.id = podID
	all.pod.missing = everyPart
	all.pod.data = &all.data
	all.cycle.pod = &all.pod
	return &all.cycle
}

func setCycle(id uint64, c *cycle) {
	for id >= uint64(len(cycles)) {
		cycles = append(cycles, nil)
	}
	cycles[id] = c
}

// serve answers one call of the host's. It reads all of the message before the plugin runs.
func serve(op abi.Op, message []byte) {
	runs, message := splitRuns(message)
	d := abi.NewDecoder(message)
	reply.Reset()
	snapshotSize = 0
	for range d.Len() {
		setCycle(d.Uint(), nil)
	}
	applyUpdates(&d)
	cycleID := d.Uint()
	podID := d.Uint()
	if cycleID == 0 {
		serveQueue(op, podID, &d)
		return
	}
	if cycleID >= uint64(len(cycles)) || cycles[cycleID] == nil {
		setCycle(cycleID, newCycle(podID))
	}
	c := cycles[cycleID]
	if c.pod.id != podID {
		c.pod = podOf(podID)
	}
	if abi.Binding.Has(op) {
		serveBinding(op, &c.state, c.pod, d.Text())
	} else {
		serveChoice(op, c, nodesIn(runs), &d)
	}
}

// serveQueue answers the calls that belong to no cycle.
func serveQueue(op abi.Op, podID uint64, d *abi.Decoder) {
	switch op {
	case abi.Init:
		start(d)
	case abi.Less:
		serveLess(d)
	case abi.Changed:
		serveChanged(d)
	case abi.Tick:
		plugin.(PeriodicPlugin).Tick()
	case abi.Allocated:
		reply.Uint(readMemStats().TotalAlloc)
	case abi.LiveHeap:
		runtime.GC()
		reply.Uint(readMemStats().HeapAlloc)
	case abi.Collector:
		stats := readMemStats()
		reply.Uint(uint64(stats.NumGC))
		reply.Uint(stats.NextGC)
	case abi.PreEnqueue:
		writeStatus(plugin.(PreEnqueuePlugin).PreEnqueue(newCycle(podID).pod))
	case abi.SignPod:
		fragments, status := plugin.(SignPlugin).SignPod(newCycle(podID).pod)
		writeStatus(status)
		reply.Len(len(fragments))
		for _, f := range fragments {
			reply.Text(f.Key)
			reply.Bytes(f.JSON)
		}
	case abi.Hint:
		var change Change
		hint := events[d.Uint()].Hint
		change.Old, change.OldPod, change.OldNode = readObject(d)
		change.New, change.NewPod, change.NewNode = readObject(d)
		queue, err := hint(podOf(podID), change)
		writeStatus(AsStatus(err))
		reply.Bool(queue)
	}
}

func readMemStats() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}

func readObject(d *abi.Decoder) (*Object, *Pod, *Node) {
	switch kind, id := abi.Kind(d.Uint()), d.Uint(); kind {
	case abi.KindPod:
		pod := podOf(id)
		return &pod.Object, pod, nil
	case abi.KindNode:
		meta := abi.NewDecoder(askForPart(abi.ObjectPart, id, abi.Meta))
		node := readNode(id, &meta)
		return &node.Object, nil, node
	case abi.KindOther, abi.KindCustom:
		return &Object{id: id, missing: everyPart}, nil, nil
	}
	return nil, nil, nil
}

// nodeBuffer is the buffer of nodesIn.
var nodeBuffer []*NodeInfo

// nodesIn returns the nodes of a call. Usually they are one run, which needs no copy.
func nodesIn(runs []run) []*NodeInfo {
	if len(runs) == 1 {
		return runs[0].nodes()
	}
	nodeBuffer = appendNodes(nodeBuffer[:0], runs)
	return nodeBuffer
}

func serveChoice(op abi.Op, c *cycle, nodes []*NodeInfo, d *abi.Decoder) {
	state := &c.state
	pod := c.pod
	switch op {
	case abi.Clone:
		clone := &cycle{pod: pod}
		setCycle(d.Uint(), clone)
		if state.Data != nil {
			clone.state.Data = state.Data.Clone()
		}
	case abi.PreFilter:
		names, status := preFilter.PreFilter(state, pod, preFilterNodes.of(int(d.Uint())))
		writeStatus(status)
		reply.Bool(names != nil)
		reply.Texts(names)
	case abi.AddPod:
		writeStatus(plugin.(PreFilterExtensions).AddPod(state, pod, podOf(d.Uint()), nodes[0]))
	case abi.RemovePod:
		writeStatus(plugin.(PreFilterExtensions).RemovePod(state, pod, podOf(d.Uint()), nodes[0]))
	case abi.Filter, abi.Score:
		serveBatch(op, state, pod, nodes)
	case abi.PostFilter:
		postFilter(state, pod, nodes, d)
	case abi.PreScore:
		writeStatus(preScorer.PreScore(state, pod, preScoreNodes.of(int(d.Uint()))))
	case abi.NormalizeScore:
		normalize(state, pod, readScores(d))
	case abi.NormalizeNodes:
		normalizeNodes(state, pod, nodes, d.Bytes())
	}
}

func postFilter(state *CycleState, pod *Pod, nodes []*NodeInfo, d *abi.Decoder) {
	statuses := make([]NodeStatus, len(nodes))
	var status *Status
	for i, node := range nodes {
		if d.Bool() {
			status = readStatus(d)
		}
		statuses[i] = NodeStatus{node, status}
	}
	nomination, status := plugin.(PostFilterPlugin).PostFilter(state, pod, statuses)
	reply.Reset()
	writeStatus(status)
	reply.Bool(nomination != nil)
	if nomination == nil {
		nomination = &Nomination{}
	}
	reply.Text(nomination.NodeName)
}

func serveBinding(op abi.Op, state *CycleState, pod *Pod, node string) {
	switch op {
	case abi.Reserve:
		writeStatus(plugin.(ReservePlugin).Reserve(state, pod, node))
	case abi.Unreserve:
		plugin.(ReservePlugin).Unreserve(state, pod, node)
		writeStatus(nil)
	case abi.Permit:
		status, timeout := plugin.(PermitPlugin).Permit(state, pod, node)
		writeStatus(status)
		reply.Int(int64(timeout))
	case abi.PreBindPreFlight:
		parallel, status := plugin.(PreBindPreFlightPlugin).PreBindPreFlight(state, pod, node)
		writeStatus(status)
		reply.Bool(parallel)
	case abi.PreBind:
		writeBindingStatus(plugin.(PreBindPlugin).PreBind(state, pod, node))
	case abi.Bind:
		writeBindingStatus(plugin.(BindPlugin).Bind(state, pod, node))
	case abi.PostBind:
		plugin.(PostBindPlugin).PostBind(state, pod, node)
		writeStatus(nil)
	}
}

// writeBindingStatus is writeStatus for the calls that can ask to be made again.
func writeBindingStatus(status *Status) {
	if delay := status.Delay(); delay > 0 {
		query.Int(int64(delay))
		send(abi.AskAgain)
	}
	writeStatus(status)
}

func writeStatus(status *Status) {
	if status == nil {
		reply.Buf = append(reply.Buf, byte(Success), 0)
		return
	}
	reply.Uint(uint64(status.code))
	reply.Texts(status.reasons)
}
