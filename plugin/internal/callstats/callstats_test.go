package callstats

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
)

// The clock is synctest's, so each call takes exactly as long as it sleeps.
func TestTotalsOfKnownDurations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const calls = 100_000
		var totals Totals
		for range calls {
			exact := Start()
			sampled := StartSampled()
			time.Sleep(time.Millisecond)
			totals.Stop(abi.Score, exact)
			totals.Stop(abi.Filter, sampled)
		}
		if n, spent := totals.Of(abi.Score); n != calls || spent != calls*time.Millisecond {
			t.Errorf("timing every call gave %d calls in %s", n, spent)
		}
		// The estimate's standard error is 1.2%.
		if n, spent := totals.Of(abi.Filter); n != calls || math.Abs(float64(spent)/float64(calls*time.Millisecond)-1) > 0.08 {
			t.Errorf("sampling gave %d calls in %s", n, spent)
		}
	})
}

// BenchmarkRecord is what the metrics add to one call into a guest.
func BenchmarkRecord(b *testing.B) {
	var totals Totals
	for name, start := range map[string]func() Timer{"every": Start, "sampled": StartSampled} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				totals.Stop(abi.Filter, start())
			}
		})
	}
}
