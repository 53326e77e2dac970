package sdk

import "slices"

// BatchFilterPlugin is a faster form of [FilterPlugin]. A function call is dear
// in wasm, and with the loop in the plugin a node needs none.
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
	// verdicts are 0 or a place, from 1, in statuses.
	verdicts []uint32
	statuses []*Status
	// last is the status that was set last, and lastVerdict its verdict.
	last        *Status
	lastVerdict uint32
}

// recentStatuses is how far back a status is compared with earlier ones, so that
// a plugin with other reasons for every node does not cost the square of their number.
const recentStatuses = 8

// NewBatch returns a batch for a test.
func NewBatch(nodes ...*NodeInfo) *Batch {
	return &Batch{nodes: nodes, scores: make([]int64, len(nodes)), verdicts: make([]uint32, len(nodes))}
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
	b.verdicts[i] = b.lastVerdict
}

func (b *Batch) setLast(status *Status) {
	if b.last, b.lastVerdict = status, 0; status == nil {
		return
	}
	for n := len(b.statuses); n > max(0, len(b.statuses)-recentStatuses); n-- {
		if s := b.statuses[n-1]; s.code == status.code && slices.Equal(s.reasons, status.reasons) {
			b.lastVerdict = uint32(n)
			return
		}
	}
	b.statuses = append(b.statuses, status)
	b.lastVerdict = uint32(len(b.statuses))
}

// Status returns the i-th node's status.
func (b *Batch) Status(i int) *Status {
	if place := b.verdicts[i]; place > 0 {
		return b.statuses[place-1]
	}
	return nil
}
