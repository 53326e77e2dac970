package results

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func seriesOf(unit string, values ...float64) *Series {
	m, _ := Scheduler.Metric(unit)
	return &Series{Name: "Scheduler/plugin=P/workload=w/nodes=1/arm=a", Unit: unit, HigherIsBetter: m.HigherIsBetter, Values: values}
}

func TestACostThatMostRoundsMissCounts(t *testing.T) {
	arm, reference := seriesOf(UnitTime, 1, 1, 1, 1, 4, 1), seriesOf(UnitTime, 1, 1, 1, 1, 1, 1)
	c, _ := Compare(arm, reference)
	if arm.Estimate().Center != 1.5 || c.Overhead.Center != 1.5 || c.Difference.Center != 0.5 {
		t.Errorf("got the mean %v, and %+v with %+v", arm.Estimate(), c, c.Overhead)
	}
}

func TestARateIsSummarisedByItsCost(t *testing.T) {
	arm, reference := seriesOf(UnitThroughput, 100, 25, 100, 25, 100, 25), seriesOf(UnitThroughput, slices.Repeat([]float64{80}, 6)...)
	c, _ := Compare(arm, reference)
	for name, pair := range map[string][2]float64{"rate": {arm.Estimate().Center, 40}, "overhead": {c.Overhead.Center, 2}, "difference": {c.Difference.Center, -40}} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("the %s is %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestFewRoundsShowNothing(t *testing.T) {
	for _, unit := range []string{UnitTime, UnitThroughput, UnitP99} {
		c, _ := Compare(seriesOf(unit, 9, 9.1, 9.2), seriesOf(unit, 1, 1, 1))
		if c.Overhead.Bounded() || c.Difference.Bounded() || c.P != 1 {
			t.Errorf("%s: got %+v with %+v", unit, c, c.Overhead)
		}
	}
}

// Runs of two equal arms stop as soon as they reach ±2%, at noise levels at
// which that takes from the fewest rounds to about twenty.
func TestStoppingAtAPrecisionKeepsTheConfidence(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: a simulation")
	}
	const runs = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, noise := range []float64{0.015, 0.02, 0.03} {
		held := 0
		for range runs {
			arm, reference := seriesOf(UnitTime), seriesOf(UnitTime)
			for {
				speed := 1 + random.Float64()
				arm.Values = append(arm.Values, speed*(1+noise*random.NormFloat64()))
				reference.Values = append(reference.Values, speed*(1+noise*random.NormFloat64()))
				if c, _ := Compare(arm, reference); c.Overhead.Precision() <= 0.02 {
					if c.Overhead.Lo <= 1 && 1 <= c.Overhead.Hi {
						held++
					}
					break
				}
			}
		}
		// Two standard errors of the simulation below the confidence.
		if share := float64(held) / runs; share < Confidence-0.01 {
			t.Errorf("noise %v: the interval held 1 in %.1f%% of runs", noise, 100*share)
		} else {
			t.Logf("noise %v: %.1f%%", noise, 100*share)
		}
	}
}
