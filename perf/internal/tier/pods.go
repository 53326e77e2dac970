package tier

import (
	"cmp"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

const (
	// maxStretch is how many times its sample time a round may take to hold every pod of the workload.
	maxStretch = 10
	// MinPods keeps a very slow arm's round from resting on a few pods.
	MinPods = 20
)

// SampleTime is about how long each arm of c runs in a round.
func SampleTime(c results.Comparison) time.Duration {
	return cmp.Or(c.SampleTime, c.Tier.Info().SampleTime)
}

// PodsPerRound is how many pods to time, if one takes podTime. It is a whole
// number of passes over the workload's pods, so that each counts as much as any
// other in every round. If one pass would take far longer than sampleTime, it
// is a part of one, and the next round goes on from there.
func PodsPerRound(workloadPods int, podTime, sampleTime time.Duration) int {
	fit := int(sampleTime / max(podTime, 1))
	if fit*maxStretch < workloadPods {
		return min(max(fit, MinPods), workloadPods)
	}
	passes := max((max(fit, MinPods)+workloadPods/2)/workloadPods, 1)
	return passes * workloadPods
}
