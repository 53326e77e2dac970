package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	moremath "github.com/aclements/go-moremath/stats"
)

func TestMeanAgreesWithStudent(t *testing.T) {
	base := []float64{10, 12, 9, 14, 11, 10}
	head := []float64{13, 12, 11, 19, 12, 15}
	paired, _ := moremath.PairedTTest(head, base, 0, moremath.LocationDiffers)
	welch, _ := moremath.TwoSampleWelchTTest(moremath.Sample{Xs: head}, moremath.Sample{Xs: base}, moremath.LocationDiffers)
	for isPaired, want := range map[bool]float64{true: paired.P, false: welch.P} {
		m := MeanDifference(base, head, isPaired)
		if lo, _ := m.Bounds(want); math.Abs(m.P()-want) > 1e-9 || math.Abs(lo) > 1e-6 {
			t.Errorf("paired %v: got p = %v and at that level a bound of %v; want %v and 0", isPaired, m.P(), lo, want)
		}
	}
	if _, hi := MeanDifference(base[:3], head[:3], true).Bounds(0.05); !math.IsInf(hi, 1) {
		t.Errorf("three samples gave the bound %v", hi)
	}
}

func TestMeanRatioHoldsTheTruth(t *testing.T) {
	const trials, rounds, ratio = 1000, 12, 1.3
	random := rand.New(rand.NewPCG(1, 2))
	held := 0
	for range trials {
		var base, head []float64
		for range rounds {
			drift := 1 + 0.2*random.Float64()
			base = append(base, drift*(1+0.05*random.NormFloat64()))
			head = append(head, ratio*drift*(1+0.05*random.NormFloat64()))
		}
		if lo, hi := MeanDifference(LogTerms(base), LogTerms(head), true).Bounds(0.05); lo < math.Log(ratio) && math.Log(ratio) < hi {
			held++
		}
	}
	if held < 930 || held > 970 {
		t.Errorf("%d of %d intervals at 95%% held the truth", held, trials)
	}
}

func TestTrimmedIgnoresAStall(t *testing.T) {
	// Winsorized, these are 2, 2, 3, 4, 5, 5, whose squares around their mean add up to 9.5.
	m := Trimmed([]float64{5, 1, 900, 3, 2, 4}, 0.2)
	if want := (Student{3.5, math.Sqrt(9.5 / 4 / 3), 3}); math.Abs(m.StandardError-want.StandardError) > 1e-12 || m.Center != want.Center || m.Freedom != want.Freedom {
		t.Errorf("got %+v, want %+v", m, want)
	}
	values := []float64{1, 2, 4, 8}
	if got, want := Trimmed(values, 0), MeanDifference(make([]float64, 4), values, true); math.Abs(got.P()-want.P()) > 1e-12 {
		t.Errorf("untrimmed: got %+v, want %+v", got, want)
	}
}

func TestTheTermsOfARatioAverageToTheRatioOfMeans(t *testing.T) {
	native := []float64{10, 10, 10, 10, 10, 20}
	wasm := []float64{12, 12, 12, 12, 12, 12}
	ratio, _ := FixedRounds.RatioOfMeans(wasm, native)
	terms := RatioTerms(wasm, native)
	for name, got := range map[string]float64{"ratio": ratio.Center, "terms": Average(terms), "logarithms": math.Exp(Average(LogTerms(terms)))} {
		if want := 72.0 / 70; math.Abs(got-want) > 1e-12 {
			t.Errorf("the %s give %v, want %v", name, got, want)
		}
	}
}
