package sdk

import "github.com/schedbench/schedbench/guests/abi"

// batch is used again for each call, and filter and scorer are the plugin in its batch form.
var (
	batch  Batch
	filter BatchFilterPlugin
	scorer BatchScorePlugin
)

// adaptToBatches sets filter and scorer, wrapping methods that take one node at a time.
// It returns which of Filter and Score the plugin has, in either form.
func adaptToBatches() (ops abi.Ops) {
	filter, _ = plugin.(BatchFilterPlugin)
	if p, ok := plugin.(FilterPlugin); ok && filter == nil {
		filter = filterEach{p}
	}
	if filter != nil {
		ops |= 1 << abi.Filter
	}
	scorer, _ = plugin.(BatchScorePlugin)
	if p, ok := plugin.(ScorePlugin); ok && scorer == nil {
		scorer = scoreEach{p}
	}
	if scorer != nil {
		ops |= 1 << abi.Score
	}
	return ops
}

type filterEach struct{ FilterPlugin }

func (p filterEach) FilterBatch(state *CycleState, pod *Pod, b *Batch) {
	for i, node := range b.Nodes() {
		if status := p.Filter(state, pod, node); status != nil {
			b.SetStatus(i, status)
		}
	}
}

type scoreEach struct{ ScorePlugin }

func (p scoreEach) ScoreBatch(state *CycleState, pod *Pod, b *Batch) *Status {
	for i, node := range b.Nodes() {
		score, status := p.Score(state, pod, node)
		b.SetScore(i, score)
		if status != nil {
			b.SetStatus(i, status)
		}
	}
	return nil
}

// serveBatch answers Filter or Score.
func serveBatch(op abi.Op, state *CycleState, pod *Pod, nodes []*NodeInfo) {
	b := &batch
	b.nodes = nodes
	b.statuses = b.statuses[:0]
	b.last = nil
	b.lastIndex = 0
	b.scores = b.scores[:0]
	b.statusIndexes = zeroed(b.statusIndexes, len(nodes))
	switch {
	case op == abi.Filter && len(nodes) > 1:
		if !filterOrRecover(state, pod, b) {
			b.statusIndexes = b.statusIndexes[:0] // A reply with no answers declines the batch.
			b.statuses = b.statuses[:0]
		}
	case op == abi.Filter:
		filter.FilterBatch(state, pod, b)
	default:
		b.scores = zeroed(b.scores, len(nodes))
		if status := scorer.ScoreBatch(state, pod, b); !status.IsSuccess() {
			for i := range nodes {
				b.SetStatus(i, status)
			}
		}
		reply.Bytes(bytesOf(b.scores))
	}
	reply.Bytes(bytesOf(b.statusIndexes))
	reply.Len(len(b.statuses))
	for _, status := range b.statuses {
		writeStatus(status)
	}
}

// filterOrRecover reports false if the plugin panics. It may do so only on a node that an earlier filter
// rejects, and that a compiled plugin would never see. The host then sends each node that
// the scheduler does ask about on its own, and a panic on one of those is a fault.
func filterOrRecover(state *CycleState, pod *Pod, b *Batch) (finished bool) {
	defer func() {
		if !finished {
			_ = recover()
			query.Reset()
		}
	}()
	filter.FilterBatch(state, pod, b)
	return true
}

func zeroed[T uint32 | int64](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, 2*n)
	}
	clear(buffer[:n])
	return buffer[:n]
}
