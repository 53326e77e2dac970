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

// neighbours is how many of a workload's pods stay together when the rest are
// shuffled. The scheduler batches like pods only if they follow each other.
const neighbours = 10

// Sequence repeats a workload's pods without end, in one random order. Any
// stretch as long as the workload holds each pod once, and a shorter one gives
// each the same chance. No name or UID comes twice.
type Sequence struct {
	pods []*v1.Pod
}

// NewSequence shuffles pods, which must not be empty. A seed always gives the same order.
func NewSequence(pods []*v1.Pod, seed uint64) Sequence {
	random := rand.New(rand.NewPCG(seed, 0))
	runs := slices.Collect(slices.Chunk(pods, neighbours))
	random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
	shuffled := slices.Concat(runs...)
	start := random.IntN(len(pods))
	return Sequence{slices.Concat(shuffled[start:], shuffled[:start])}
}

// Len is the number of the workload's pods.
func (s Sequence) Len() int { return len(s.pods) }

// Pod returns a new copy of the pod at a position, which may be negative.
func (s Sequence) Pod(position int) *v1.Pod {
	n := len(s.pods)
	index := (position%n + n) % n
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
