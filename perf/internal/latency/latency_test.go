package latency

import (
	"math/rand/v2"
	"testing"
	"time"
)

// The p-th percentile by nearest rank is the smallest duration that at least p% do not exceed.
func TestPercentilesAreRecordedDurations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 7, 100, 101, 999} {
		durations := make([]time.Duration, n)
		var sum float64
		for i := range durations {
			durations[i] = time.Microsecond<<random.IntN(20) + time.Duration(i)
			sum += float64(durations[i])
		}
		got := Summarize("Score", durations)
		if got.Count != n || got.Mean != sum/float64(n) {
			t.Errorf("n=%d: count %d and mean %g, want the mean %g", n, got.Count, got.Mean, sum/float64(n))
		}
		for p, value := range got.Percentiles {
			below := 0
			atMost := 0
			for _, d := range durations {
				if int64(d) < value {
					below++
				}
				if int64(d) <= value {
					atMost++
				}
			}
			if atMost == below || atMost*100 < p*n || (p > 0 && below*100 >= p*n) {
				t.Errorf("n=%d: p%d is %d, with %d durations below it and %d up to it", n, p, value, below, atMost)
			}
		}
	}
}
