package sdk

import "slices"

// The answers for the nodes of one call. The buffers are used again.
var (
	scoreBuffer   []int64
	verdictBuffer []uint32
	// statuses are the distinct ones that the verdicts refer to.
	statuses []*Status
)

// recentStatuses is how far back a status is compared with earlier ones, so that
// a plugin with other reasons for every node does not cost the square of their number.
const recentStatuses = 8

func filterNodes(state *CycleState, pod *Pod, slots []uint32) {
	p, nodes, verdicts := plugin.(FilterPlugin), residents, zeroed(&verdictBuffer, len(slots))
	for i, slot := range slots {
		if status := p.Filter(state, pod, nodes[slot]); status != nil {
			verdicts[i] = verdictOf(status)
		}
	}
	writeVerdicts(verdicts)
}

func scoreNodes(state *CycleState, pod *Pod, slots []uint32) {
	p, nodes := plugin.(ScorePlugin), residents
	scores, verdicts := zeroed(&scoreBuffer, len(slots)), zeroed(&verdictBuffer, len(slots))
	for i, slot := range slots {
		score, status := p.Score(state, pod, nodes[slot])
		scores[i] = score
		if status != nil {
			verdicts[i] = verdictOf(status)
		}
	}
	reply.Bytes(bytesOf(scores))
	writeVerdicts(verdicts)
}

func zeroed[T uint32 | int64](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	clear(*buffer)
	return *buffer
}

func verdictOf(status *Status) uint32 {
	for i := len(statuses); i > max(0, len(statuses)-recentStatuses); i-- {
		if s := statuses[i-1]; s == status || s.code == status.code && slices.Equal(s.reasons, status.reasons) {
			return uint32(i)
		}
	}
	statuses = append(statuses, status)
	return uint32(len(statuses))
}

func writeVerdicts(verdicts []uint32) {
	reply.Bytes(bytesOf(verdicts))
	reply.Len(len(statuses))
	for _, status := range statuses {
		writeStatus(status)
	}
	clear(statuses)
	statuses = statuses[:0]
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
	scores := zeroed(&scoreBuffer, len(list))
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
