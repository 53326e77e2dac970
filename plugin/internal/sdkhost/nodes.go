package sdkhost

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// nodes is the host's record of the nodes in an instance.
//
// Each node of the snapshot has a slot for as long as it exists. A copy of a node,
// such as preemption makes, goes in a further slot that serves only that node's
// copies. So a Node or Pod that the guest has read from a copy stays readable until
// it changes, and is not fetched again for the next copy.
type nodes struct {
	table *table
	// slots[0] holds no node. It owns the slots of copies whose node is not in the snapshot.
	slots  []*slot
	ids    idPool
	byName map[string]uint32
	// call numbers the calls into the guest.
	call uint64
	// stale are the slots with an update that the guest has yet to get.
	stale []uint32
	// positions has, for each node of the last appendRuns, its row or -1.
	positions []int32
	// read are the parts of a NodeInfo that the guest has ever read, of any node.
	read abi.Part
	// readsSnapshot is set once it has asked the handle for nodes.
	readsSnapshot bool
	// withNominated are the slots that have been sent some nominated pods.
	withNominated []uint32
}

// slot is a NodeInfo, and what the guest was sent of it.
type slot struct {
	number uint32
	info   fwk.NodeInfo
	// sent are the parts that the guest holds, and forget those that it must be told to drop.
	sent, forget abi.Part
	isStale      bool

	node   *v1.Node
	nodeID objectID
	// pods[:podCount] are the NodeInfo's. The rest have been removed from a copy only.
	pods      []sentPod
	podCount  int
	images    map[string]*fwk.ImageStateSummary
	nominated []objectID

	// A node of the snapshot has a name, and slots for its copies. The call numbered
	// copiedInCall uses the first copiesInUse of them.
	name         string
	copies       []uint32
	copiedInCall uint64
	copiesInUse  int
	// A copy has the slot of the snapshot's node.
	original *slot
}

type sentPod struct {
	pod *v1.Pod
	id  objectID
}

// syncTable returns the table of list, and makes a new one if the list is new. A node that
// stays keeps its slot, even if it has a new NodeInfo, as all do in pod-group preemption.
func (in *instance) syncTable(list []fwk.NodeInfo) *table {
	n := &in.nodes
	old := n.table
	if old != nil && old.isOf(list) {
		return old
	}
	if old == nil {
		old, n.slots, n.byName = &table{}, []*slot{{}}, make(map[string]uint32, len(list))
	}
	in.guest.current.Store(nil)
	t := newTable(list)
	left := map[uint32]bool{} // The slots whose NodeInfo is not in the new list.
	for i := range old.rows {
		from := &old.rows[i]
		if from.info == nil {
			continue
		}
		if position := t.find(from.info); position >= 0 {
			to := &t.rows[position]
			to.generation, to.pods, to.slot = from.generation, from.pods, from.slot
		} else {
			left[from.slot] = true
		}
	}
	for i := range t.rows {
		r := &t.rows[i]
		if r.info == nil || r.slot != 0 {
			continue
		}
		name := nameOf(r.info)
		if r.slot = n.byName[name]; left[r.slot] {
			delete(left, r.slot)
		} else {
			r.slot = n.newSlot()
			n.byName[name] = r.slot
		}
		n.slots[r.slot].name, n.slots[r.slot].info = name, r.info
		r.pods = -1 // So that the row is not current, and its next use compares it.
	}
	for _, number := range slices.Sorted(maps.Keys(left)) {
		delete(n.byName, n.slots[number].name)
		in.vacate(number)
	}
	n.table = t
	return t
}

// syncWithSnapshot does PreFilter's syncTable for a profile that does not call PreFilter.
func (in *instance) syncWithSnapshot() {
	if list, err := in.snapshotNodes(); err == nil {
		in.syncTable(list)
	}
}

func (n *nodes) newSlot() uint32 {
	number := n.ids.take()
	if int(number) == len(n.slots) {
		n.slots = append(n.slots, &slot{number: number})
	}
	n.invalidate(number, 0) // The guest makes room for a slot when an update names it.
	return number
}

// vacate frees the slot of a node that is gone, and those of its copies.
func (in *instance) vacate(number uint32) {
	s := in.nodes.slots[number]
	for _, copyNumber := range s.copies {
		in.vacate(copyNumber)
	}
	in.objects.release(s.nodeID)
	for _, p := range s.pods {
		in.objects.release(p.id)
	}
	in.forgetNominated(number)
	*s = slot{number: number, isStale: s.isStale}
	in.nodes.invalidate(number, abi.Vacated)
	in.nodes.ids.give(number)
}

// invalidate queues an update that tells the guest to forget some parts of a slot.
func (n *nodes) invalidate(number uint32, forget abi.Part) {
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
		t = in.syncTable(nil)
	}
	// A pod group's trials can swap one pod for another without changing the generation
	// or the number of pods, so there a row that looks current is compared all the same.
	c := in.running().cycle
	compareAll := n.read&fromPods != 0 && c != nil && c.inGroup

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
			number = in.copySlot(node)
		} else {
			r := &rows[position]
			if !r.isCurrent() {
				in.refresh(t, position)
			} else if compareAll {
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

// refresh brings a row up to date after its NodeInfo has changed.
func (in *instance) refresh(t *table, position int) {
	if t.isAnswered(position) {
		in.guest.current.Store(nil) // Otherwise the row's old answer would look valid again.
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

// copySlot puts a NodeInfo that is not the snapshot's in a slot, for the running call.
func (in *instance) copySlot(info fwk.NodeInfo) uint32 {
	n := &in.nodes
	original := n.slots[n.byName[nameOf(info)]]
	if original.copiedInCall != n.call {
		original.copiedInCall, original.copiesInUse = n.call, 0
	}
	if original.copiesInUse == len(original.copies) {
		number := n.newSlot()
		n.slots[number].original, original.copies = original, append(original.copies, number)
	}
	number := original.copies[original.copiesInUse]
	original.copiesInUse++
	in.compare(number, info)
	return number
}

func nameOf(info fwk.NodeInfo) string {
	if node := info.Node(); node != nil {
		return node.Name
	}
	return ""
}

// slot returns the slot that a guest's request names.
func (n *nodes) slot(number uint64) (*slot, error) {
	if number >= uint64(len(n.slots)) || n.slots[number].info == nil {
		return nil, errors.New("it used a NodeInfo that is no longer current; use one only during the call that gave it")
	}
	return n.slots[number], nil
}
