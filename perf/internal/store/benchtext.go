package store

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/schedbench/schedbench/perf/results"
)

var lowerIsBetter = []string{
	results.UnitTime, results.UnitBytes, results.UnitAllocs, results.UnitP50, results.UnitP90, results.UnitP99,
	results.UnitCPUPerPod, results.UnitAlgorithmPerPod, results.UnitBytesPerPod, results.UnitAllocsPerPod,
}

// benchText is bench.txt. Its lines are in the order of the plan, not of time,
// so that benchstat takes the reference arm as its baseline.
func (s *Store) benchText() []byte {
	var b bytes.Buffer
	machine := s.Run.Machine
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\npkg: schedbench\ncpu: %s\n", machine.OS, machine.Arch, machine.CPU)
	fmt.Fprintf(&b, "Unit %s better=higher\n", results.UnitThroughput)
	for _, unit := range lowerIsBetter {
		fmt.Fprintf(&b, "Unit %s better=lower\n", unit)
	}
	line := func(name, arm string, iterations int, values ...results.Value) {
		// GOMAXPROCS is there even when it is 1, or an arm such as "go-126" would lose its end.
		fmt.Fprintf(&b, "Benchmark%s/arm=%s-%d %d", name, arm, machine.GOMAXPROCS, iterations)
		for _, v := range values {
			fmt.Fprintf(&b, " %s %s", strconv.FormatFloat(math.Round(v.Value*1e3)/1e3, 'f', -1, 64), v.Unit)
		}
		b.WriteByte('\n')
	}
	for _, c := range s.Run.Plan.Comparisons {
		for round := 1; round <= c.Rounds; round++ {
			for _, arm := range c.Arms {
				sample := s.Sample(c.ID(), arm, round)
				if sample == nil {
					continue
				}
				line(c.ID(), arm, sample.Pods, sample.Values...)
				for _, p := range sample.Points {
					percentile := func(rank int, unit string) results.Value {
						return results.Value{Value: float64(p.Percentiles[rank]), Unit: unit}
					}
					line(c.ID()+"/point="+p.Point, arm, p.Count, results.Value{Value: p.Mean, Unit: results.UnitTime},
						percentile(50, results.UnitP50), percentile(90, results.UnitP90), percentile(99, results.UnitP99))
				}
			}
		}
	}
	return b.Bytes()
}
