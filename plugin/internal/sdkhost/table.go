package sdkhost

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// blockSize is the number of neighbouring nodes whose Filter answers are published together.
const blockSize = 32

// table is the snapshot's list of nodes, with the current cycle's answers for them.
//
// The snapshot keeps one *NodeInfo for each node and overwrites it in place, so
// that pointer is the key. A new table is made when nodes come or go.
type table struct {
	list []fwk.NodeInfo
	rows []row
	// places is an open-addressed hash table of positions in rows, from 1. A Go
	// map would cost as much for each node as a small native plugin does.
	places []uint32
	shift  uint

	// stamp is the last one given to a cycle.
	stamp  uint32
	blocks []block
	// scoreVerdicts are what the rows' scoreVerdict refers to.
	scoreVerdicts []*verdict
}

// row is one node of the snapshot. It is written under Guest.mu, and workers
// read it without that once its answer has been published.
type row struct {
	info *framework.NodeInfo
	// generation and pods are those of info when it was last compared with what the guest holds.
	generation int64
	pods       int32
	slot       uint32

	// filterVerdict holds once the row's block has the cycle's stamp.
	filterVerdict uint32
	// The score holds if it has the cycle's stamp. PreScore writes it before any Score runs.
	scoreStamp, scoreVerdict uint32
	score                    int64
}

// block publishes the Filter answers of blockSize rows.
type block struct {
	// filled is the stamp of the cycle whose answers the rows have. It is under
	// Guest.mu; workers go by stamp, which may be set later.
	filled uint32
	stamp  atomic.Uint32
	// verdicts are what the rows' filterVerdict refers to.
	verdicts []*verdict
}

// isCurrent reports whether the NodeInfo is as it was. The generation alone
// would not tell: a pod group's trial assignments add pods and then put it back.
func (r *row) isCurrent() bool {
	return r.generation == r.info.Generation && int(r.pods) == len(r.info.Pods)
}

// isAnswered reports whether the latest cycle has an answer for a row.
func (t *table) isAnswered(position int) bool {
	return t.rows[position].scoreStamp == t.stamp || t.blocks[position/blockSize].filled == t.stamp
}

func newTable(list []fwk.NodeInfo) *table {
	order := bits.Len(uint(len(list))) + 2 // At most a quarter full.
	t := &table{list: list, rows: make([]row, len(list)), blocks: make([]block, (len(list)+blockSize-1)/blockSize),
		places: make([]uint32, 1<<order), shift: uint(64 - order)}
	for position, node := range list {
		info, ok := node.(*framework.NodeInfo)
		if !ok || t.find(info) >= 0 {
			continue
		}
		t.rows[position].info = info
		i := t.home(info)
		for t.places[i] != 0 {
			i = (i + 1) & uint64(len(t.places)-1)
		}
		t.places[i] = uint32(position + 1)
	}
	return t
}

// home is where the search for info starts: Fibonacci hashing of its address.
func (t *table) home(info *framework.NodeInfo) uint64 {
	return uint64(uintptr(unsafe.Pointer(info))) * 0x9E3779B97F4A7C15 >> (t.shift & 63)
}

// find returns the position of info, or -1.
func (t *table) find(info *framework.NodeInfo) int {
	for i := t.home(info); ; i = (i + 1) & uint64(len(t.places)-1) {
		if position := int(t.places[i]) - 1; position < 0 || t.rows[position].info == info {
			return position
		}
	}
}

// isOf reports whether the table was made of this very list. A wrong yes would
// cost only speed, since a node that is not in the table is asked about singly.
func (t *table) isOf(list []fwk.NodeInfo) bool {
	return len(list) == len(t.list) && (len(list) == 0 || &list[0] == &t.list[0])
}

// nextStamp makes all answers out of date.
func (t *table) nextStamp() uint32 {
	if t.stamp++; t.stamp == 0 {
		clear(t.blocks)
		for i := range t.rows {
			t.rows[i].scoreStamp = 0
		}
		t.stamp++
	}
	return t.stamp
}
