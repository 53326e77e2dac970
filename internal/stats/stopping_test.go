package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

const wantedPrecision = 0.02

var preciseStopping = Stopping{PreciseFrom: MinRoundsToStop}

// coverage simulates runs that end as soon as the rule lets their precision end them.
// It returns the share whose interval holds the true overhead.
func coverage(rule Stopping, truth float64, round func() (arm, reference float64)) float64 {
	const runs = 1000
	held := 0
	for range runs {
		var arm, reference []float64
		for {
			a, r := round()
			arm = append(arm, a)
			reference = append(reference, r)
			if !rule.CanStop(len(arm)) {
				continue
			}
			overhead, _ := rule.RatioOfMeans(arm, reference)
			if overhead.Precision() <= wantedPrecision && !FewStandOut(RatioTerms(arm, reference)) {
				if overhead.Lo <= truth && truth <= overhead.Hi {
					held++
				}
				break
			}
		}
	}
	return float64(held) / runs
}

func TestStoppingAtAPrecisionKeepsTheConfidence(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: a simulation")
	}
	random := rand.New(rand.NewPCG(1, 2))
	// At these levels a run takes from the fewest rounds to half as many again.
	for _, noise := range []float64{0.02, 0.035, 0.042} {
		held := coverage(preciseStopping, 1, func() (arm, reference float64) {
			speed := 1 + random.Float64()
			return speed * (1 + noise*random.NormFloat64()), speed * (1 + noise*random.NormFloat64())
		})
		t.Logf("noise %v: %.1f%%", noise, 100*held)
		// Two standard errors of the simulation below the confidence.
		if held < Confidence-0.014 {
			t.Errorf("noise %v: the interval held 1 in %.1f%% of runs", noise, 100*held)
		}
	}
}

func TestACostThatOneRoundInTenMeetsDoesNotEndARunEarly(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: a simulation")
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, cost := range []float64{0.05, 0.1, 0.2, 0.3, 0.35} {
		round := func() (arm, reference float64) {
			arm = 1 + 0.005*random.NormFloat64()
			if random.IntN(10) == 0 {
				arm += cost
			}
			return arm, 1 + 0.005*random.NormFloat64()
		}
		held := coverage(preciseStopping, 1+cost/10, round)
		t.Logf("cost %v: %.1f%%", cost, 100*held)
		if held < 0.9 {
			t.Errorf("cost %v: the interval held the truth in %.1f%% of runs", cost, 100*held)
		}
	}
}

func TestOnlyARunThatAPrecisionCouldEndHasWiderIntervals(t *testing.T) {
	for rounds, want := range map[int]float64{MinRounds: 1, MinRoundsToStop - 1: 1, 40: math.Sqrt(1.1)} {
		values := make([]float64, rounds)
		values[0] = 1
		if got := preciseStopping.Mean(values).Precision() / FixedRounds.Mean(values).Precision(); math.Abs(got-want) > 1e-9 {
			t.Errorf("%d rounds have an interval %g times that of a fixed number, want %g", rounds, got, want)
		}
	}
}

func TestTheRoundsNeededGiveThePrecision(t *testing.T) {
	// Every even number of these has a standard deviation of 5%.
	precision := func(rounds int) float64 {
		values := make([]float64, rounds)
		for i := range values {
			values[i] = 1 + 0.05*float64(i%2*2-1)*math.Sqrt(float64(rounds-1)/float64(rounds))
		}
		return preciseStopping.Mean(values).Precision()
	}
	const rounds = 100
	if got, ok := preciseStopping.RoundsNeeded(MinRounds, precision(MinRounds), precision(rounds)); !ok || got < rounds || got > rounds+1 {
		t.Errorf("%d rounds are said to be needed, want %d", got, rounds)
	}
}
