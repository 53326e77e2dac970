package sdkhost

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// blockSize is the number of neighbouring nodes whose Filter answers are published together.
const blockSize = 16

// table is the snapshot's list of nodes, with the current cycle's answers for them.
//
// The snapshot keeps one *NodeInfo for each node and overwrites it in place, so
// that pointer is the key. A new table is made when the snapshot makes a new list.
type table struct {
	list []fwk.NodeInfo
	rows []row
	// buckets is an open-addressed hash table of positions in rows, counted from 1.
	// A Go map would cost as much for each node as a small native plugin does.
	buckets []uint32
	shift   uint

	// epoch is the number of the latest cycle. An answer is valid only if it carries
	// that number, so a new cycle has nothing to clear.
	epoch  epoch
	blocks []block
	// scoreStatuses are what the rows' scoreStatus indexes.
	scoreStatuses []*guestStatus
}

// epoch numbers the cycles that have used a table. It is even, and never 0.
type epoch uint32

// filled is the [block.state] from when the guest has answered until a worker reads an answer.
func (e epoch) filled() uint32 { return uint32(e) }

// read is the [block.state] after that.
func (e epoch) read() uint32 { return uint32(e) + 1 }

// row is one node of the snapshot. It is written under Guest.mu, and workers
// read it without the lock once its answer has been published.
type row struct {
	info *framework.NodeInfo
	// generation and pods are those of info when it was last compared with what the guest holds.
	generation int64
	pods       int32
	slot       uint32

	// filterStatus indexes the block's statuses, or is notFiltered.
	filterStatus uint32
	// served is the epoch in which Filter was last asked about the node. It matters only if the block is singleUse.
	served atomic.Uint32
	// PreScore writes the rest before any Score runs. They are valid during scoreEpoch.
	scoreEpoch  epoch
	scoreStatus uint32
	score       int64
}

// notFiltered is the filterStatus of a node that was left out of its window.
const notFiltered = ^uint32(0)

// block publishes the Filter answers of blockSize rows. Storing its state
// makes the other fields and the rows visible to the workers.
type block struct {
	state atomic.Uint32
	// firstRead is the position of the row that a worker read first.
	firstRead atomic.Int32
	// singleUse is set if each answer may be handed out only once.
	singleUse bool
	statuses  []*guestStatus
}

// isFilled reports whether the block has the answers of that epoch.
func (b *block) isFilled(e epoch) bool { return b.state.Load()|1 == e.read() }

// isCurrent reports whether the NodeInfo is unchanged. The generation alone would
// not tell, because a pod group's trial assignments add pods and keep the generation.
func (r *row) isCurrent() bool {
	return r.generation == r.info.Generation && int(r.pods) == len(r.info.Pods)
}

// isAnswered reports whether the latest cycle has an answer for a row.
func (t *table) isAnswered(position int) bool {
	return t.rows[position].scoreEpoch == t.epoch || t.blocks[position/blockSize].isFilled(t.epoch)
}

func newTable(list []fwk.NodeInfo) *table {
	order := bits.Len(uint(len(list))) + 2 // At most a quarter full.
	t := &table{list: list, rows: make([]row, len(list)), blocks: make([]block, blocksFor(len(list))),
		buckets: make([]uint32, 1<<order), shift: uint(64 - order), epoch: 2}
	for position, node := range list {
		info, ok := node.(*framework.NodeInfo)
		if !ok {
			continue
		}
		if bucket := t.bucketOf(info); *bucket == 0 {
			t.rows[position].info, *bucket = info, uint32(position+1)
		}
	}
	return t
}

// blocksFor returns the number of blocks that hold so many nodes.
func blocksFor(nodes int) int { return (nodes + blockSize - 1) / blockSize }

// bucketOf returns the bucket that holds info, or the empty one where it belongs.
func (t *table) bucketOf(info *framework.NodeInfo) *uint32 {
	// Fibonacci hashing of the address, then linear probing.
	for i := uint64(uintptr(unsafe.Pointer(info))) * 0x9E3779B97F4A7C15 >> (t.shift & 63); ; i++ {
		if bucket := &t.buckets[i&uint64(len(t.buckets)-1)]; *bucket == 0 || t.rows[*bucket-1].info == info {
			return bucket
		}
	}
}

// find returns the position of info, or -1.
func (t *table) find(info *framework.NodeInfo) int { return int(*t.bucketOf(info)) - 1 }

// isOf reports whether the table was made from this very slice. A false positive
// would cost only speed, since a node that is not in the table gets a call of its own.
func (t *table) isOf(list []fwk.NodeInfo) bool {
	return len(list) == len(t.list) && (len(list) == 0 || &list[0] == &t.list[0])
}

// nextEpoch invalidates all answers.
func (t *table) nextEpoch() epoch {
	if t.epoch += 2; t.epoch == 0 {
		clear(t.blocks)
		for i := range t.rows {
			t.rows[i].scoreEpoch = 0
			t.rows[i].served.Store(0)
		}
		t.epoch += 2
	}
	return t.epoch
}
