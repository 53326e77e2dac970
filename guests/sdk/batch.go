package sdk

import "slices"

// BatchFilterPlugin is a faster form of [FilterPlugin]. Function calls are slow
// in wasm, and a plugin that loops over the nodes itself saves one for each node.
type BatchFilterPlugin interface {
	// FilterBatch calls [Batch.SetStatus] for each node that does not fit.
	FilterBatch(state *CycleState, pod *Pod, batch *Batch)
}

// BatchScorePlugin is a faster form of [ScorePlugin].
type BatchScorePlugin interface {
	// ScoreBatch calls [Batch.SetScore] for each node whose score is not 0.
	// An error that it returns holds for all the nodes.
	ScoreBatch(state *CycleState, pod *Pod, batch *Batch) *Status
}

// Batch is some nodes and the plugin's answers for them, which start as success
// and 0. How nodes are split into batches varies, so a node's answer must not
// depend on the others in its batch.
type Batch struct {
	nodes  []*NodeInfo
	scores []int64
	// statusIndexes has, for each node, 0 for success or else an index into statuses, counting from 1.
	statusIndexes []uint32
	statuses      []*Status
	// last is the status that was set last, and lastIndex its index.
	last      *Status
	lastIndex uint32
}

// recentStatuses is how many of the latest statuses a new one is compared with to find a
// duplicate. Comparing with all would take quadratic time if every node had its own reason.
const recentStatuses = 8

// NewBatch returns a batch for a test.
func NewBatch(nodes ...*NodeInfo) *Batch {
	return &Batch{nodes: nodes, scores: make([]int64, len(nodes)), statusIndexes: make([]uint32, len(nodes))}
}

// Nodes returns the nodes. The list must not be changed or kept.
func (b *Batch) Nodes() []*NodeInfo { return b.nodes }

// SetScore sets the i-th node's score.
func (b *Batch) SetScore(i int, score int64) { b.scores[i] = score }

// Score returns the i-th node's score.
func (b *Batch) Score(i int) int64 { return b.scores[i] }

// SetStatus sets the i-th node's status.
func (b *Batch) SetStatus(i int, status *Status) {
	if status != b.last {
		b.setLast(status)
	}
	b.statusIndexes[i] = b.lastIndex
}

func (b *Batch) setLast(status *Status) {
	b.last = status
	b.lastIndex = 0
	if status == nil {
		return
	}
	for n := len(b.statuses); n > max(0, len(b.statuses)-recentStatuses); n-- {
		if s := b.statuses[n-1]; s == status || s.code == status.code && slices.Equal(s.reasons, status.reasons) {
			b.lastIndex = uint32(n)
			return
		}
	}
	b.statuses = append(b.statuses, status)
	b.lastIndex = uint32(len(b.statuses))
}

// Status returns the i-th node's status.
func (b *Batch) Status(i int) *Status {
	if index := b.statusIndexes[i]; index > 0 {
		return b.statuses[index-1]
	}
	return nil
}
