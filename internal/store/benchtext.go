package store

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/schedbench/schedbench/internal/results"
)

// benchText is bench.txt. Its lines are in the order of the plan, not of time,
// so that benchstat takes the reference arm as its baseline.
func (s *Store) benchText() []byte {
	var b bytes.Buffer
	machine := s.Run.Machine
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\npkg: schedbench\ncpu: %s\n", machine.OS, machine.Arch, machine.CPU)
	if s.Run.Method != 0 {
		fmt.Fprintf(&b, "%s: %d\n", results.MethodKey, s.Run.Method)
	}
	declared := map[string]bool{}
	for _, m := range results.Metrics() {
		better := "lower"
		if m.HigherIsBetter {
			better = "higher"
		}
		assume := ""
		if m.Exact {
			assume = " assume=exact"
		}
		if !declared[m.Unit] {
			fmt.Fprintf(&b, "Unit %s better=%s%s\n", m.Unit, better, assume)
		}
		declared[m.Unit] = true
	}
	line := func(benchmark results.Benchmark, iterations int, values ...results.Value) {
		// GOMAXPROCS is there even when it is 1, or an arm such as "go-126" would lose its end.
		fmt.Fprintf(&b, "Benchmark%s-%d %d", benchmark.Name, machine.GOMAXPROCS, iterations)
		for _, v := range values {
			fmt.Fprintf(&b, " %s %s", strconv.FormatFloat(math.Round(v.Value*1e3)/1e3, 'f', -1, 64), v.Unit)
		}
		b.WriteByte('\n')
	}
	for _, c := range s.Run.Plan.Comparisons {
		for round := 1; round <= c.Rounds; round++ {
			for _, arm := range c.Arms {
				sample := s.Sample(c.Key(), arm, round)
				if sample == nil {
					continue
				}
				line(c.Key().Benchmark("", arm), sample.Pods, sample.Values...)
				for _, p := range sample.Points {
					line(c.Key().Benchmark(p.Point, arm), p.Count, append([]results.Value{{Value: p.Mean, Unit: results.UnitTime}}, p.Values()...)...)
				}
			}
		}
	}
	return b.Bytes()
}
