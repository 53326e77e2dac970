// Package latency summarises recorded durations exactly, with no buckets.
package latency

import (
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

// Summarize describes durations, which must not be empty, and sorts them.
func Summarize(point string, durations []time.Duration) results.Latency {
	slices.Sort(durations)
	n := len(durations)
	percentiles := make([]int64, results.NumPercentiles)
	for p := range percentiles {
		rank := max((p*n+99)/100, 1)
		percentiles[p] = int64(durations[rank-1])
	}
	return results.Latency{Point: point, Count: n, Mean: float64(Sum(durations)) / float64(n), Percentiles: percentiles}
}

// Sum adds durations up.
func Sum(durations []time.Duration) time.Duration {
	var sum time.Duration
	for _, d := range durations {
		sum += d
	}
	return sum
}
