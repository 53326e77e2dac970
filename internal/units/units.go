// Package units says what the gate and the history both need to know of a unit.
package units

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/perf/results"
)

// IsCount reports whether a series is the same on a fast machine as on a slow
// one. A unit that is not known to be is taken for a time.
func IsCount(s *results.Series) bool {
	numerator, denominator, _ := strings.Cut(s.Unit, "/")
	counted := numerator[strings.LastIndex(numerator, "-")+1:]
	return s.Exact || slices.Contains([]string{"B", "bytes", "allocs"}, counted) && !s.HigherIsBetter && !slices.Contains([]string{"s", "sec", "ms", "ns"}, denominator)
}

var leastChanges = map[string]float64{results.UnitAllocs: 0.5, results.UnitBytes: 0.5, results.UnitGuestBytes: 4, results.UnitGuestGrowth: 8}

// LeastChange is the size, in the unit, below which a change is set-up or
// background work, however large a fraction of the figure that is.
func LeastChange(unit string) float64 { return leastChanges[unit] }
