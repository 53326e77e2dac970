package changepoint

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/internal/stats"
)

func noisy(random *rand.Rand, n int, noise float64, level func(int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = level(i) + noise*random.NormFloat64()
	}
	return values
}

func TestSeriesWithoutNoise(t *testing.T) {
	for name, c := range map[string]struct {
		values   []float64
		want     []Change
		outliers []int
	}{
		"one value":          {values: []float64{5}},
		"constant":           {values: slices.Repeat([]float64{5}, 20)},
		"step":               {values: []float64{5, 5, 5, 7, 7, 7}, want: []Change{{3, 3, 3, 3, 5, 7, 0}}},
		"step and back":      {values: []float64{5, 5, 5, 5, 7, 7, 7, 5, 5, 5}, want: []Change{{4, 4, 4, 4, 5, 7, 0}, {7, 7, 7, 7, 7, 5, 0}}},
		"two steps":          {values: []float64{5, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7}, want: []Change{{4, 4, 4, 4, 5, 6, 0}, {8, 8, 8, 8, 6, 7, 0}}},
		"drift":              {values: []float64{0, 0, 0, 1, 2, 3, 4, 5, 6, 6, 6}, want: []Change{{3, 8, 3, 8, 0, 6, 0}}},
		"nothing but drift":  {values: []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, want: []Change{{1, 9, 1, 9, 0, 9, 0}}},
		"below the least":    {values: []float64{5, 5, 5, 5, 5.005, 5.005, 5.005, 5.005}},
		"spikes":             {values: []float64{9, 5, 5, 5, 5, 5, 5, 1, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 9, 9}, outliers: []int{0, 7, 19, 20}},
		"spike near the end": {values: []float64{5, 5, 5, 5, 5, 5, 5, 9, 5}, outliers: []int{7}},
		"count that wavers":  {values: []float64{5, 5, 6, 5, 5, 5, 6, 6, 6, 5, 5, 6, 5, 5, 5, 6, 6, 5, 5, 5, 5, 6, 5, 5}},
	} {
		fit := Find(c.values, Settings{Alpha: 0.05, Least: 0.01, Spells: true})
		same := func(a, b Change) bool {
			return a.First == b.First && a.Last == b.Last && a.Earliest == b.Earliest && a.Latest == b.Latest &&
				math.Abs(a.Before-b.Before)+math.Abs(a.After-b.After)+a.Margin < 1e-6
		}
		var outliers []int
		for i, is := range fit.Outliers {
			if is {
				outliers = append(outliers, i)
			}
		}
		if !slices.EqualFunc(fit.Changes, c.want, same) || !slices.Equal(outliers, c.outliers) {
			t.Errorf("%s: got %v with outliers %v, want %v with %v", name, fit.Changes, outliers, c.want, c.outliers)
		}
	}
}

func TestPruningKeepsTheBestSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const penalty = 2
	for range 100 {
		s := newSeries(noisy(random, 16, 1, func(i int) float64 { return float64(i / 5 % 2 * 2) }))
		cost := func(steps []ramp) float64 {
			_, squares := s.fit(0, s.len(), steps)
			return squares + penalty*float64(len(steps))
		}
		var least func(steps []ramp, from int) float64
		least = func(steps []ramp, from int) float64 {
			best := cost(steps)
			for at := from + MinRun; at <= s.len()-MinRun; at++ {
				best = min(best, least(append(steps, ramp{at, at}), at))
			}
			return best
		}
		if got, want := cost(s.pelt(penalty)), least(nil, 0); got > want+1e-9 {
			t.Fatalf("PELT's steps cost %v, and the best of all %v", got, want)
		}
	}
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	const trials = 400
	size := 0
	place := 0
	for range trials {
		fit := Find(noisy(random, 100, 1, func(i int) float64 { return float64(2 * (i / 50)) }), Settings{Alpha: 0.0025, Least: 0.01, Spells: true})
		if len(fit.Changes) != 1 {
			continue
		}
		c := fit.Changes[0]
		if math.Abs(c.After-c.Before-2) <= c.Margin {
			size++
		}
		if c.Earliest <= 50 && 50 <= c.Latest {
			place++
		}
	}
	t.Logf("of %d, %d sizes and %d places", trials, size, place)
	if size < 0.92*trials || size > 0.99*trials || place < 0.92*trials {
		t.Error("the intervals do not hold the truth about 95% of the time")
	}
}

func TestNoiseOfOtherKindsIsNoChange(t *testing.T) {
	var random *rand.Rand
	spell := 0.0
	for name, c := range map[string]struct {
		n    int
		draw func(int) float64
	}{
		"six values":  {6, func(int) float64 { return random.NormFloat64() }},
		"ten values":  {10, func(int) float64 { return random.NormFloat64() }},
		"skewed":      {100, func(int) float64 { return random.ExpFloat64() }},
		"slow spells": {100, func(int) float64 { spell = spell/2 + random.NormFloat64(); return spell }},
	} {
		const trials = 500
		random = rand.New(rand.NewPCG(3, 3))
		alarms := 0
		for range trials {
			alarms += min(1, len(Find(noisy(random, c.n, 0, c.draw), Settings{Alpha: 0.0025, Least: 0.01, Spells: true}).Changes))
		}
		t.Logf("%s: %d of %d", name, alarms, trials)
		if alarms > trials/25 {
			t.Errorf("%s: too many false alarms", name)
		}
	}
}

func TestAnySeriesGivesOrderedChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 2000 {
		level := 0.0
		slope := 0.0
		values := noisy(random, 1+random.IntN(40), float64(random.IntN(2))/10, func(int) float64 {
			switch random.IntN(10) {
			case 0:
				level += float64(random.IntN(9) - 4)
			case 1:
				slope = float64(random.IntN(3) - 1)
			}
			level += slope
			return level
		})
		fit := Find(values, Settings{Alpha: 0.05, Least: 0.01, Spells: true})
		for _, c := range fit.Changes {
			if !slices.IsSorted([]int{1, c.Earliest, c.First, c.Last, c.Latest, len(values) - 1}) || math.IsNaN(c.After+c.Before+c.Margin) {
				t.Fatalf("%v gives %+v", values, c)
			}
		}
		if len(fit.Levels) != len(values) || slices.ContainsFunc(fit.Levels, math.IsNaN) {
			t.Fatalf("%v gives the levels %v", values, fit.Levels)
		}
	}
}

func TestManyRealStepsAreNotTakenForNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for name, levels := range map[string][]float64{
		"up and down":          {0, 0.1, 0.05, 0.2, 0.1},
		"undone, and redone":   {0, 0.2, 0, 0.2},
		"two that were undone": {0, 0.1, 0, 0.3, 0},
	} {
		values := noisy(random, 20*len(levels), 0.01, func(i int) float64 { return levels[i/20] })
		if got := Find(values, Settings{Alpha: 0.0025, Least: 0.01, Spells: true}).Changes; len(got) != len(levels)-1 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// TestShuffleSurpriseAgreesWithShuffling holds the approximation to what it stands for, on noise with spikes.
func TestShuffleSurpriseAgreesWithShuffling(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	noise := noisy(random, 200, 0.1, func(i int) float64 { return float64(i % 5 / 4) })
	const inside, difference, shuffles = 8, 0.4, 50_000
	beyond := 0
	for range shuffles {
		random.Shuffle(len(noise), func(i, j int) { noise[i], noise[j] = noise[j], noise[i] })
		if stats.Average(noise[:inside])-stats.Average(noise[inside:]) >= difference {
			beyond++
		}
	}
	got := math.Sqrt(shuffleSurprise(noise, inside, len(noise)-inside, difference))
	if want := stats.NormalMargin(2 * float64(beyond) / shuffles); math.Abs(got-want) > 0.15 {
		t.Errorf("it is as unlikely as %.2f standard deviations, and by shuffling %.2f", got, want)
	}
}
