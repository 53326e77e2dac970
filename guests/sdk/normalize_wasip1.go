package sdk

import "slices"

// nameBuffer has the names given to NormalizeScore, in the host's order.
var nameBuffer []string

// normalize answers NormalizeScore.
func normalize(state *CycleState, pod *Pod, list []NodeScore) {
	nameBuffer = resized(nameBuffer, len(list))
	for i := range list {
		nameBuffer[i] = list[i].Name
	}
	batch.scores = resized(batch.scores, len(list))
	runNormalize(state, pod, list)
}

// normalizeNodes answers NormalizeNodes.
func normalizeNodes(state *CycleState, pod *Pod, nodes []*NodeInfo, encoded []byte) {
	scores := resized(batch.scores, len(nodes))
	names := resized(nameBuffer, len(nodes))
	list := make([]NodeScore, len(nodes))
	batch.scores = scores
	nameBuffer = names
	copy(bytesOf(scores), encoded)
	for i, node := range nodes {
		name := node.Node().Name()
		names[i] = name
		list[i] = NodeScore{name, scores[i]}
	}
	runNormalize(state, pod, list)
}

func runNormalize(state *CycleState, pod *Pod, list []NodeScore) {
	status := normalizer.NormalizeScore(state, pod, list)
	if status.IsSuccess() {
		status = inOrder(batch.scores, nameBuffer, list)
	}
	if !status.IsSuccess() {
		clear(batch.scores)
	}
	writeStatus(status)
	reply.Bytes(bytesOf(batch.scores))
}

func resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// inOrder fills scores in the order of names, from a list that the plugin may have sorted.
func inOrder(scores []int64, names []string, list []NodeScore) *Status {
	same := 0
	for ; same < len(list) && identical(list[same].Name, names[same]); same++ {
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
		scores[i] = found[0]
		byName[names[i]] = found[1:]
	}
	return nil
}
