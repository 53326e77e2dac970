package history

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
)

var histories = flag.Int("histories", 200, "how many histories each simulation makes up")

// simulate makes up a history with 3% noise between runs. level gives a series' true value at a commit.
func simulate(random *rand.Rand, commits, series int, level func(series, commit int) float64) *History {
	entries := make([]Entry, commits)
	for s := range series {
		key := Key{Name: results.Name(fmt.Sprint("B", s)), Unit: "ns/op"}
		for c := range entries {
			if s == 0 {
				entries[c].Runs = [][]Figure{nil}
			}
			entries[c].Runs[0] = append(entries[c].Runs[0], Figure{Key: key, Value: 1000 * level(s, c) * (1 + 0.03*random.NormFloat64())})
		}
	}
	return Analyze(entries)
}

// TestSimulatedRates gives the table in docs/history.md.
func TestSimulatedRates(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: simulates many histories")
	}
	const commits, series = 100, 20
	step := func(size float64, within int) func(*rand.Rand) bool {
		return func(random *rand.Rand) bool {
			at := 10 + random.IntN(81)
			h := simulate(random, commits, series, func(s, c int) float64 {
				if s == 0 && c >= at {
					return 1 + size
				}
				return 1
			})
			return slices.ContainsFunc(h.Changes, func(c Change) bool {
				return c.Series.Name == "B0" && c.Worse() && !c.IsDrift() && max(c.First-at, at-c.First) <= within
			})
		}
	}
	drift := func(found func(Change) bool) func(*rand.Rand) bool {
		return func(random *rand.Rand) bool {
			at := 5 + random.IntN(61)
			h := simulate(random, commits, series, func(s, c int) float64 {
				if s > 0 {
					return 1
				}
				return math.Pow(1.005, float64(min(max(c-at+1, 0), 30)))
			})
			return slices.ContainsFunc(h.Changes, func(c Change) bool {
				return c.Series.Name == "B0" && c.Worse() && c.Last >= at && c.First < at+30 && found(c)
			})
		}
	}
	// A machine's noise gives each run a factor. If each series has a machine of its own, there are the most chances of a false change.
	type machine func(*rand.Rand) []float64
	spikes := func(random *rand.Rand) (factors []float64) {
		for range commits {
			factor := 1.0
			if random.IntN(5) == 0 {
				factor = 1.1 + 0.2*random.Float64()
			}
			factors = append(factors, factor)
		}
		return factors
	}
	flips := func(chance float64) machine {
		return func(random *rand.Rand) (factors []float64) {
			slow := random.IntN(2)
			for range commits {
				if random.Float64() < chance {
					slow = 1 - slow
				}
				factors = append(factors, 1+0.15*float64(slow))
			}
			return factors
		}
	}
	on := func(m machine, machines int, size float64) func(*rand.Rand) bool {
		return func(random *rand.Rand) bool {
			at := 10 + random.IntN(81)
			factors := make([][]float64, machines)
			for s := range factors {
				factors[s] = m(random)
			}
			h := simulate(random, commits, series, func(s, c int) float64 {
				if s == 0 && c >= at {
					return factors[s%machines][c] * (1 + size)
				}
				return factors[s%machines][c]
			})
			if size == 0 {
				return len(h.Changes) == 0
			}
			return slices.ContainsFunc(h.Changes, func(c Change) bool {
				return c.Series.Name == "B0" && c.Worse() && c.First-5 <= at && at <= c.Last+5
			})
		}
	}
	for seed, c := range []struct {
		name string
		want float64
		try  func(*rand.Rand) bool
	}{
		{"nothing changes, and nothing is reported", 0.95, func(random *rand.Rand) bool {
			return len(simulate(random, commits, series, func(int, int) float64 { return 1 }).Changes) == 0
		}},
		{"a step of 10% is found within one commit", 0.95, step(0.10, 1)},
		{"a step of 5% is found within five commits", 0.90, step(0.05, 5)},
		{"0.5% a commit for 30 commits is reported", 0.95, drift(func(Change) bool { return true })},
		{"it is reported as one drift", 0.90, drift(Change.IsDrift)},
		{"3% of the runs are 30% off, and nothing is reported", 0.95, func(random *rand.Rand) bool {
			off := make([]float64, commits+1)
			for c := range commits {
				if random.Float64() < 0.03 && off[c] == 0 {
					off[c+1] = []float64{-0.3, 0.3}[random.IntN(2)]
				}
			}
			return len(simulate(random, commits, series, func(_, c int) float64 { return 1 + off[c+1] }).Changes) == 0
		}},
		{"one run in five is 10 to 30% slow, and nothing is reported", 0.95, on(spikes, series, 0)},
		{"a step of 20% is then found within five commits", 0.90, on(spikes, series, 0.2)},
		{"each run has one of two speeds, 15% apart, and nothing is reported", 0.95, on(flips(0.5), series, 0)},
		{"a step of 20% is then found within five commits", 0.90, on(flips(0.5), series, 0.2)},
		{"a speed lasts for five runs on average, and nothing is reported", 0.85, on(flips(0.2), 1, 0)},
		{"a step of 20% is then found within five commits", 0.75, on(flips(0.2), 1, 0.2)},
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 17))
		good := 0
		for range *histories {
			if c.try(random) {
				good++
			}
		}
		t.Logf("%s: %d of %d", c.name, good, *histories)
		if float64(good) < c.want*float64(*histories) {
			t.Errorf("%s: want %.0f%%", c.name, 100*c.want)
		}
	}
}
