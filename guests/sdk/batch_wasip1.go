package sdk

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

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
		if b.SetScore(i, score); status != nil {
			b.SetStatus(i, status)
		}
	}
	return nil
}

// serveBatch answers Filter or Score.
func serveBatch(op abi.Op, state *CycleState, pod *Pod, nodes []*NodeInfo) {
	b := &batch
	b.nodes, b.statuses, b.last, b.lastIndex = nodes, b.statuses[:0], nil, 0
	b.statusIndexes = zeroed(b.statusIndexes, len(nodes))
	if op == abi.Filter {
		b.scores = b.scores[:0]
		filter.FilterBatch(state, pod, b)
	} else {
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

func zeroed[T uint32 | int64](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, 2*n)
	}
	clear(buffer[:n])
	return buffer[:n]
}

// nameBuffer has the names given to NormalizeScore, in the host's order.
var nameBuffer []string

func normalize(state *CycleState, pod *Pod, list []NodeScore) {
	names := slices.Grow(nameBuffer[:0], len(list))[:len(list)]
	nameBuffer = names
	for i := range list {
		names[i] = list[i].Name
	}
	status := plugin.(ScoreExtensions).NormalizeScore(state, pod, list)
	scores := zeroed(batch.scores, len(list))
	batch.scores = scores
	if status.IsSuccess() {
		status = inOrder(scores, names, list)
	}
	writeStatus(status)
	reply.Bytes(bytesOf(scores))
}

// inOrder fills scores in the order of names, from a list that the plugin may have sorted.
func inOrder(scores []int64, names []string, list []NodeScore) *Status {
	same := 0
	for ; same < len(list) && list[same].Name == names[same]; same++ {
		scores[same] = list[same].Score
	}
	if same == len(list) {
		return nil
	}
	byName := make(map[string][]int64, len(list)-same)
	for _, s := range list[same:] {
		byName[s.Name] = append(byName[s.Name], s.Score)
	}
	for i := same; i < len(names); i++ {
		found := byName[names[i]]
		if len(found) == 0 {
			return NewStatus(Error, "NormalizeScore left no score for node "+names[i])
		}
		scores[i], byName[names[i]] = found[0], found[1:]
	}
	return nil
}
