package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fake has commits whose costs are known.
type fake struct {
	// steps is what some commits add.
	steps map[int]float64
	noise float64
	// stalls is the share of the samples in which the machine stands still.
	stalls         float64
	broken, crashy []int
	// sameBuilds has commits build to the same thing as long as their cost is the same.
	sameBuilds bool
	// patience, unless 0, is how many measurements succeed.
	patience int

	random *rand.Rand
	takes  int
}

var errTired = errors.New("out of time")

func (f *fake) cost(commit int) (cost float64) {
	for c := range commit + 1 {
		cost += f.steps[c]
	}
	return cost
}

func (f *fake) Build(_ context.Context, commit int) (string, error) {
	switch {
	case slices.Contains(f.broken, commit):
		return "", ErrSkip
	case f.sameBuilds:
		return fmt.Sprint(f.cost(commit)), nil
	}
	return fmt.Sprint(commit), nil
}

func (f *fake) Measure(_ context.Context, commits []int, _ int) ([][]float64, error) {
	if slices.ContainsFunc(commits, func(c int) bool { return slices.Contains(f.crashy, c) }) {
		return nil, ErrSkip
	}
	f.takes++
	if f.takes > f.patience && f.patience > 0 {
		return nil, errTired
	}
	gaps := make([][]float64, len(commits)-1)
	for range map[int]int{2: 6, 3: 4}[len(commits)] {
		costs := make([]float64, len(commits))
		for i, c := range commits {
			costs[i] = f.cost(c) + f.noise/math.Sqrt2*f.random.NormFloat64()
			if f.random.Float64() < f.stalls {
				costs[i] += f.random.Float64()
			}
			if i > 0 {
				gaps[i-1] = append(gaps[i-1], costs[i]-costs[i-1])
			}
		}
	}
	return gaps, nil
}

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		fake
		want         Outcome
		before, last int
		mostTakes    int
	}{
		"one step":                   {fake{steps: map[int]float64{11: 0.15}}, Found, 10, 11, 7},
		"the first commit":           {fake{steps: map[int]float64{1: 0.15}}, Found, 0, 1, 7},
		"the last commit":            {fake{steps: map[int]float64{15: 0.15}}, Found, 14, 15, 7},
		"beside a small one":         {fake{steps: map[int]float64{3: 0.02, 11: 0.15}}, Found, 10, 11, 7},
		"past commits that fail":     {fake{steps: map[int]float64{11: 0.15}, broken: []int{8}, crashy: []int{7, 12}}, Found, 10, 11, 7},
		"equal builds are not run":   {fake{steps: map[int]float64{11: 0.15}, sameBuilds: true}, Found, 10, 11, 1},
		"a parent that fails":        {fake{steps: map[int]float64{11: 0.15}, broken: []int{9, 10}}, Hidden, 8, 11, 7},
		"two steps":                  {fake{steps: map[int]float64{4: 0.15, 11: 0.15}}, Spread, 3, 11, 30},
		"ten steps":                  {fake{steps: map[int]float64{3: .03, 4: .03, 5: .03, 6: .03, 7: .03, 8: .03, 9: .03, 10: .03, 11: .03, 12: .03}}, Spread, 2, 12, 30},
		"no change":                  {fake{}, Same, 0, 15, 1},
		"too small a change":         {fake{steps: map[int]float64{5: 0.02}}, Same, 0, 15, 1},
		"an improvement":             {fake{steps: map[int]float64{5: -0.15}}, Same, 0, 15, 1},
		"no time to finish a search": {fake{steps: map[int]float64{11: 0.15}, patience: 3}, Unsure, 8, 12, 4},
	} {
		c.noise = 0.01
		c.random = rand.New(rand.NewPCG(1, 1))
		r, err := Search(t.Context(), 16, &c.fake, Settings{Trim: 0.2, Least: 0.05})
		if r.Outcome != c.want || r.Before != c.before || r.Last != c.last || c.takes > c.mostTakes || errors.Is(err, errTired) != (c.patience > 0) {
			t.Errorf("%s: got %s in %d..%d after %d takes, error %v; want %s in %d..%d", name, r.Outcome, r.Before, r.Last, c.takes, err, c.want, c.before, c.last)
		}
	}
}

func TestNoiseCostsAnswersButGivesNoWrongOnes(t *testing.T) {
	const trials = 200
	for noise, want := range map[float64]int{0.03: trials * 95 / 100, 0.08: trials * 9 / 10, 0.25: 0} {
		random := rand.New(rand.NewPCG(2, 2))
		right := 0
		wrong := 0
		for range trials {
			culprit := 1 + random.IntN(15)
			r, err := Search(t.Context(), 16, &fake{steps: map[int]float64{culprit: 0.15}, noise: noise, stalls: 0.05, random: random}, Settings{Trim: 0.2, Least: 0.05})
			switch {
			case err != nil || r.Outcome == Spread || culprit <= r.Before || culprit > r.Last:
				wrong++
			case r.Outcome == Found:
				right++
			}
		}
		t.Logf("noise of %v a round: %d right, %d wrong", noise, right, wrong)
		if right < want || wrong > trials/50 {
			t.Errorf("noise of %v a round: want %d right, and hardly any wrong", noise, want)
		}
	}
}
