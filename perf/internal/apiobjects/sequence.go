package apiobjects

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// neighbours is how many of a workload's pods, or gangs, stay together when the rest are
// shuffled. The scheduler batches like pods only if they follow each other.
const neighbours = 10

// Sequence repeats a workload's pods without end, in one random order. Any
// stretch as long as the workload holds each pod once, and a shorter one gives
// each the same chance. No name or UID comes twice.
type Sequence struct {
	pods []*v1.Pod
	// leads says of each pod whether it is the first of its gang.
	leads []bool
}

// NewSequence shuffles pods, which must not be empty. A seed always gives the same order.
func NewSequence(pods []*v1.Pod, seed uint64) Sequence {
	gangs := make([][]int, len(pods))
	for i := range gangs {
		gangs[i] = []int{i}
	}
	return NewGangSequence(pods, gangs, seed)
}

// NewGangSequence is [NewSequence] with the pods of each gang next to each other. A gang starts at position 0.
func NewGangSequence(pods []*v1.Pod, gangs [][]int, seed uint64) (s Sequence) {
	random := rand.New(rand.NewPCG(seed, 0))
	runs := slices.Collect(slices.Chunk(gangs, neighbours))
	random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
	shuffled := slices.Concat(runs...)
	start := random.IntN(len(gangs))
	for _, gang := range slices.Concat(shuffled[start:], shuffled[:start]) {
		for i, index := range gang {
			s.pods = append(s.pods, pods[index])
			s.leads = append(s.leads, i == 0)
		}
	}
	return s
}

// Len is the number of the workload's pods.
func (s Sequence) Len() int { return len(s.pods) }

func (s Sequence) index(position int) int {
	n := len(s.pods)
	return (position%n + n) % n
}

// GangStart returns the position of the first pod in the gang of the one at a position.
func (s Sequence) GangStart(position int) int {
	for !s.leads[s.index(position)] {
		position--
	}
	return position
}

// GangEnd returns the position that follows the gang of the pod at a position.
func (s Sequence) GangEnd(position int) int {
	position++
	for !s.leads[s.index(position)] {
		position++
	}
	return position
}

// Original returns the workload's pod of which that at a position is a copy.
func (s Sequence) Original(position int) *v1.Pod { return s.pods[s.index(position)] }

// Pod returns a new copy of the pod at a position, which may be negative.
func (s Sequence) Pod(position int) *v1.Pod {
	n := len(s.pods)
	index := s.index(position)
	pod := s.pods[index].DeepCopy()
	// Earlier laps count up from an odd number, so that no name has a sign in it.
	lap := 2 * (position - index) / n
	if lap < 0 {
		lap = -lap - 1
	}
	pod.Name = CopyName(pod.Name, "r"+strconv.Itoa(lap))
	pod.UID = types.UID(fmt.Sprintf("%08x%s%012x", lap, uidMiddle, index))
	return pod
}

// uidMiddle is in the UID of a sequence's pods, and of no other object of a workload.
const uidMiddle = "-0000-4000-9000-"

// InSequence reports whether a pod came from [Sequence.Pod].
func InSequence(pod *v1.Pod) bool { return strings.Contains(string(pod.UID), uidMiddle) }

// CopyName returns the name of a copy of a pod. Plugins look at a name's start
// and at its last part, so the mark that sets the copy apart goes between them.
func CopyName(name, mark string) string {
	last := strings.LastIndexByte(name, '-') + 1
	return name[:last] + mark + "-" + name[last:]
}
