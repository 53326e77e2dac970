package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderedDifferencesAgreeWithListingThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		// Few levels give ties, and many give none.
		levels := 1 + random.IntN(1<<random.IntN(20))
		draw := func() []float64 {
			values := make([]float64, 1+random.IntN(8))
			for i := range values {
				values[i] = float64(random.IntN(levels))/7 - 3
			}
			return values
		}
		base := draw()
		head := draw()
		var all []float64
		for _, b := range base {
			for _, h := range head {
				all = append(all, h-b)
			}
		}
		slices.Sort(all)
		for k, want := range all {
			if got := Unpaired(base, head).ordered(k); got != want {
				t.Fatalf("%v and %v: difference %d is %v, want %v", base, head, k, got, want)
			}
		}
	}
}

func TestDifferencesThatOverflow(t *testing.T) {
	extremes := []float64{-math.MaxFloat64, 0, math.MaxFloat64}
	if got := Unpaired(extremes, extremes).Center(); got != 0 {
		t.Errorf("got %v, want 0", got)
	}
}

func TestPaired(t *testing.T) {
	// Nine of ten above: p is 2 × 11/1024, and the 95% interval is the 2nd to the 9th.
	differences := []float64{9, 8, 7, 6, 5, 4, 3, 2, 1, -1}
	s := Paired(make([]float64, 10), differences)
	p := SignTest(differences)
	if lo, hi := s.Bounds(0.05); math.Abs(p-22.0/1024) > 1e-12 || lo != 1 || hi != 8 || s.Center() != 4.5 || s.Fewest(0.05) != 6 {
		t.Errorf("got p %v, %v in [%v, %v], fewest %d", p, s.Center(), lo, hi, s.Fewest(0.05))
	}
	if p := SignTest([]float64{0, 0}); p != 1 {
		t.Errorf("equal samples: got p %v, want 1", p)
	}
}

func TestHolm(t *testing.T) {
	// 0.02 misses 0.05/3, which also stops 0.024 although it is below 0.05/2.
	got, missed := Holm([]float64{0.024, 0.012, 0.02, 0.001, 0.9}, 0.05)
	if want := []bool{false, true, false, true, false}; !slices.Equal(got, want) || missed != 0.05/3 {
		t.Errorf("got %v and the level %v, want %v", got, missed, want)
	}
}
