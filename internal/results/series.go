package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/stats"
)

// Series is every sample of one benchmark in one unit.
type Series struct {
	// Row's name ends in /pkg= or /gomaxprocs= where the file has the same name in
	// several packages or at several -cpu values.
	Row
	// Metric is what is known of the unit. Rows of one unit and tier share it.
	Metric *Metric
	// HigherIsBetter comes from a Unit line, or else from the Metric.
	HigherIsBetter bool
	// DirectionAssumed is set if neither of those settles HigherIsBetter.
	DirectionAssumed bool
	// Exact is set by a Unit line with assume=exact: one sample is as good as many.
	Exact bool
	// Values are finite, and in the order of the file, which is that of the rounds.
	Values []float64
	// Lost counts the samples that are not in Values, being unreadable or such as NaN.
	Lost int
	// Iterations holds each line's count.
	Iterations []int
	// Hosts has more than one entry only if the file joins runs on several.
	Hosts []Host
	// Method is the version of schedbench's method that took the samples, or 0 if the file does not say.
	Method Method
	// Stopping is the rule by which the rounds ended. Only a result folder tells.
	Stopping stats.Stopping

	origin Origin
	// directed is set if a Unit line gave HigherIsBetter.
	directed bool
	// rounds holds the round of each value. A line that could not be read leaves a gap.
	rounds []int
}

// NewSeries returns a series of some rounds, as [Open] would read it from a file with no configuration.
func NewSeries(row Row, values ...float64) *Series {
	s := &Series{Row: row, Values: values, origin: Origin{Name: row.Name}}
	s.setMetric(new(MetricOf(row)))
	return s
}

func (s *Series) setMetric(m *Metric) {
	s.Metric = m
	s.HigherIsBetter = m.HigherIsBetter
	s.DirectionAssumed = m.directionAssumed
	s.Exact = m.Exact
}

// IsCount reports whether the series is the same on a fast machine as on a slow one.
func (s *Series) IsCount() bool { return s.Exact || s.Metric.Count && !s.HigherIsBetter }

// Origin is the benchmark as its file has it.
func (s *Series) Origin() Origin { return s.origin }

// Package is the Go package of the benchmark, or "" if the file does not say.
func (s *Series) Package() string { return s.origin.Package }

// Round returns the round of Values[i], counting from 1. Rounds whose line
// could not be read are skipped.
func (s *Series) Round(i int) int {
	if len(s.rounds) != len(s.Values) {
		return i + 1
	}
	return s.rounds[i] + 1
}

// Host is what a benchmark file says of the machine. Its strings may be empty.
type Host struct {
	CPU, OS, Arch string
	GOMAXPROCS    int
}

// String returns, for example, "Apple M2, darwin/arm64, GOMAXPROCS 8".
func (h Host) String() string {
	parts := []string{h.CPU, strings.Trim(h.OS+"/"+h.Arch, "/"), fmt.Sprintf("GOMAXPROCS %d", h.GOMAXPROCS)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// Group is the arms of one benchmark in one unit. A benchmark without arm= is
// a group of one.
type Group struct {
	// Row has no arm.
	Row
	// Arms are in the order of the file.
	Arms []*Series
}

// Arm returns the series of the named arm, or nil.
func (g Group) Arm(name string) *Series {
	i := slices.IndexFunc(g.Arms, func(s *Series) bool { return s.Arm == name })
	if i < 0 {
		return nil
	}
	return g.Arms[i]
}

// Reference returns the series of the native arm, else of none, else nil.
func (g Group) Reference() *Series {
	if native := g.Arm(ArmNative); native != nil {
		return native
	}
	return g.Arm(ArmNone)
}

// Groups puts the arms of each benchmark side by side, in the order of the file.
func (r *Result) Groups() []Group {
	index := map[Row]int{}
	var groups []Group
	for _, s := range r.Series {
		row := GroupOf(s.Row)
		i, seen := index[row]
		if !seen {
			i = len(groups)
			index[row] = i
			groups = append(groups, Group{Row: row})
		}
		groups[i].Arms = append(groups[i].Arms, s)
	}
	return groups
}
