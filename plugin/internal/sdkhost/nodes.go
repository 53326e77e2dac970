package sdkhost

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// nodes is the host's record of the nodes in an instance.
//
// Each node of the snapshot has a slot for as long as it exists. Any other
// NodeInfo, such as preemption's copy, borrows a spare slot for one call.
type nodes struct {
	table   *table
	slots   []*slot
	numbers numbers
	// spareSlots[:spares] are in use by the running call.
	spareSlots []uint32
	spares     int
	// stale are the slots with an update that the guest has yet to get.
	stale []uint32
	// positions has, for each node of the last appendRuns, its row or -1.
	positions []int32
	// readsPods is set once the guest has read something that depends on a node's pods.
	readsPods bool
}

// slot is a NodeInfo, and what the guest was sent of it.
type slot struct {
	info fwk.NodeInfo
	// sent are the parts that the guest holds, and forget those that it must be told to drop.
	sent, forget abi.Part
	isStale      bool

	node   *v1.Node
	nodeID objectID
	pods   []sentPod
	images map[string]*fwk.ImageStateSummary
}

type sentPod struct {
	pod *v1.Pod
	id  objectID
}

// follow makes the table that of list, keeping the slots of the nodes that stay.
func (in *instance) follow(list []fwk.NodeInfo) *table {
	n := &in.nodes
	old := n.table
	if old != nil && old.isOf(list) {
		return old
	}
	in.guest.current.Store(nil)
	t := newTable(list)
	if old != nil {
		for _, r := range old.rows {
			if r.info == nil {
				continue
			}
			if position := t.find(r.info); position >= 0 {
				t.rows[position] = row{info: r.info, generation: r.generation, pods: r.pods, slot: r.slot}
			} else {
				in.vacate(r.slot)
			}
		}
	}
	for i := range t.rows {
		if r := &t.rows[i]; r.info != nil && r.slot == 0 {
			r.slot, r.pods = n.newSlot(), -1 // Not yet compared.
		}
	}
	n.table = t
	return t
}

// followSnapshot stands in for a PreFilter that the profile does not call.
func (in *instance) followSnapshot() {
	if list, err := in.snapshotNodes(); err == nil {
		in.follow(list)
	}
}

func (n *nodes) newSlot() uint32 {
	number := n.numbers.take()
	for int(number) >= len(n.slots) {
		n.slots = append(n.slots, &slot{})
	}
	n.update(number, 0)
	return number
}

func (in *instance) vacate(number uint32) {
	s := in.nodes.slots[number]
	in.objects.release(s.nodeID)
	for _, p := range s.pods {
		in.objects.release(p.id)
	}
	*s = slot{isStale: s.isStale}
	in.nodes.update(number, abi.Vacated)
	in.nodes.numbers.give(number)
}

func (n *nodes) update(number uint32, forget abi.Part) {
	s := n.slots[number]
	s.sent &^= forget
	s.forget |= forget
	if !s.isStale {
		s.isStale = true
		n.stale = append(n.stale, number)
	}
}

func (n *nodes) writeUpdates(e *abi.Encoder) {
	e.Len(len(n.stale))
	for _, number := range n.stale {
		s := n.slots[number]
		e.Uint(uint64(number))
		e.Uint(uint64(s.forget))
		s.forget, s.isStale = 0, false
	}
	n.stale = n.stale[:0]
}

// appendRuns appends the nodes' slots as runs, and notes what has changed about each node.
func (in *instance) appendRuns(b []byte, list []fwk.NodeInfo) []byte {
	countAt := len(b)
	if b = append(b, 0, 0, 0, 0); len(list) == 0 {
		return b
	}
	n := &in.nodes
	t := n.table
	if t == nil {
		t = in.follow(nil)
	}
	// Within a pod group one trial pod can take another's place, and leave a row current.
	c := in.running().cycle
	distrust := n.readsPods && c != nil && c.inGroup

	positions := slices.Grow(n.positions[:0], len(list))[:len(list)]
	n.positions = positions
	rows, position := t.rows, -1
	var first, next uint32 // The run so far. No node has slot 0.
	for i, node := range list {
		info, ok := node.(*framework.NodeInfo)
		if position++; !ok {
			position = -1
		} else if position >= len(rows) || rows[position].info != info { // Mostly it is the next one.
			position = t.find(info)
		}
		positions[i] = int32(position)
		var number uint32
		if position < 0 {
			number = in.spareSlot(node)
		} else {
			r := &rows[position]
			if !r.isCurrent() {
				in.refresh(t, position)
			} else if distrust {
				in.compare(r.slot, node)
			}
			number = r.slot
		}
		if number != next {
			b, first = appendRun(b, first, next), number
		}
		next = number + 1
	}
	b = appendRun(b, first, next)
	binary.LittleEndian.PutUint32(b[countAt:], uint32(len(b)-countAt)/8)
	return b
}

// refresh is for a row whose NodeInfo has changed.
func (in *instance) refresh(t *table, position int) {
	if t.isAnswered(position) {
		in.guest.current.Store(nil) // The old answer would now pass for current.
	}
	r := &t.rows[position]
	r.generation, r.pods = r.info.Generation, int32(len(r.info.Pods))
	in.compare(r.slot, r.info)
}

func appendRun(b []byte, first, end uint32) []byte {
	if first == end {
		return b
	}
	return binary.LittleEndian.AppendUint64(b, uint64(first)|uint64(end-first)<<32)
}

func (in *instance) spareSlot(info fwk.NodeInfo) uint32 {
	n := &in.nodes
	if n.spares == len(n.spareSlots) {
		n.spareSlots = append(n.spareSlots, n.newSlot())
	}
	number := n.spareSlots[n.spares]
	n.spares++
	in.compare(number, info)
	return number
}

// compare puts info in a slot, and has the guest forget the parts that differ from what it holds.
func (in *instance) compare(number uint32, info fwk.NodeInfo) {
	s := in.nodes.slots[number]
	var changed abi.Part
	if node := info.Node(); node != s.node {
		in.objects.release(s.nodeID)
		s.node, s.nodeID = node, 0
		changed |= abi.Node | abi.Allocatable
	}
	if s.sent&(abi.Pods|abi.Requested) != 0 && !slices.EqualFunc(s.pods, info.GetPods(), func(a sentPod, b fwk.PodInfo) bool { return a.pod == b.GetPod() }) {
		changed |= abi.Pods | abi.Requested
	}
	if s.sent&abi.Images != 0 {
		if !maps.EqualFunc(s.images, info.GetImageStates(), func(a, b *fwk.ImageStateSummary) bool { return a.Size == b.Size && a.NumNodes == b.NumNodes }) {
			changed |= abi.Images
		}
		s.images = info.GetImageStates()
	}
	s.info = info
	if changed &= s.sent; changed != 0 {
		in.nodes.update(number, changed)
	}
}

func (n *nodes) slot(number uint64) (*slot, error) {
	if number >= uint64(len(n.slots)) || n.slots[number].info == nil {
		return nil, errors.New("it used a NodeInfo that is no longer current; use one only during the call that gave it")
	}
	return n.slots[number], nil
}

func (in *instance) writeNodeInfoPart(e *abi.Encoder, s *slot, part abi.Part) error {
	switch part {
	case abi.Node:
		if s.node == nil {
			return errors.New("it read the node of a NodeInfo that has none")
		}
		if s.nodeID == 0 {
			s.nodeID = in.objects.hold(s.node)
		}
		e.Uint(uint64(s.nodeID))
		writeNodePart(e, s.node, abi.Meta)
	case abi.Pods:
		in.notePods(s)
		e.Len(len(s.pods))
		for _, p := range s.pods {
			e.Uint(uint64(p.id))
		}
	case abi.Requested:
		in.notePods(s)
		writeResources(e, s.info.GetRequested())
		writeResources(e, s.info.GetNonZeroRequested())
	case abi.Allocatable:
		writeResources(e, s.info.GetAllocatable())
	case abi.Images:
		s.images = s.info.GetImageStates()
		e.Len(len(s.images))
		for name, image := range s.images {
			e.Text(name)
			e.Int(image.Size)
			e.Int(int64(image.NumNodes))
		}
	default:
		return fmt.Errorf("a NodeInfo has no part %d", part)
	}
	s.sent |= part
	return nil
}

// notePods brings s.pods up to date. A pod that stays keeps its number, so the
// guest does not fetch it again.
func (in *instance) notePods(s *slot) {
	in.nodes.readsPods = true
	now := s.info.GetPods()
	for i, info := range now {
		pod := info.GetPod()
		j := i + slices.IndexFunc(s.pods[i:], func(p sentPod) bool { return p.pod == pod })
		if j < i {
			j = len(s.pods)
			s.pods = append(s.pods, sentPod{pod, in.objects.hold(pod)})
		}
		s.pods[i], s.pods[j] = s.pods[j], s.pods[i]
	}
	for _, gone := range s.pods[len(now):] {
		in.objects.release(gone.id)
	}
	s.pods = slices.Delete(s.pods, len(now), len(s.pods))
}
