package results

import (
	"slices"

	"github.com/schedbench/schedbench/internal/human"
)

// Metric is all that is known of a unit of the benchmark lines.
type Metric struct {
	Unit string
	// Tiers are those in which the unit has this meaning. Empty is all.
	Tiers []Tier
	// Kind says how its values are written.
	Kind           human.Kind
	HigherIsBetter bool
	// Count is set if the metric is the same on a fast machine as on a slow one.
	Count bool
	// Exact is set if it also repeats so well that it is measured once.
	Exact bool
	// Footprint is set if it comes from the schedulers that are started for memory and start-up time alone.
	Footprint bool
	// Mean is set if the rounds are summarised by their mean, and not by their median. For a total
	// divided by a count, or its inverse, that keeps rare slow pods. For memory it gives 6 rounds
	// an interval at any level, which a median's has not.
	Mean bool
	// ByDifference is set if a report gives what an arm adds to its reference, and not their ratio.
	// The reference's value includes the harness, so only the difference carries over to a real scheduler.
	ByDifference bool
	// AroundZero is set if the metric wavers around 0 when all is well, so that ratios of it say nothing.
	AroundZero bool
	// Part is set if the metric only says how much of another is of some kind. Arms are not compared by it.
	Part  bool
	Floor Floor
	// Judged has an entry for each tier in which the gate judges the metric. In the others it only informs.
	Judged []Limits
	// Profile is the one kind of profile that can explain a rise. If it is empty, those of time can.
	Profile ProfileKind

	// Label names the metric, and Short does so in a narrow column.
	Label, Short string
	// Help says how it is measured, or what it leaves out.
	Help string
	// Speed is set if the metric says how fast an arm is as a whole.
	Speed bool
	// Brief is set if the text and Markdown show the metric too. The page, CSV and JSON show all.
	Brief bool
	// Group, if set, is the title of a figure that the metric shares with others.
	Group string
	// GuestUnit is set if the metric counts only the host. It is the unit that counts the guest.
	GuestUnit string

	// directionAssumed is set for another program's unit whose name does not tell its direction.
	directionAssumed bool
}

// Metrics lists every metric, in the order of the reports. A unit whose meaning
// depends on the tier comes once for each meaning, always with the same direction.
func Metrics() []Metric { return slices.Clone(metrics) }

// Metrics lists the metrics in the meaning that they have in the tier. The tier need not measure them all.
func (t Tier) Metrics() (all []Metric) {
	for _, m := range metrics {
		if first, _ := t.Metric(m.Unit); slices.Equal(first.Tiers, m.Tiers) {
			all = append(all, m)
		}
	}
	return all
}

// Metric returns what a unit means in the tier. For a unit that schedbench does not measure, it goes by the unit's name.
func (t Tier) Metric(unit string) (m Metric, known bool) {
	for _, m := range metrics {
		if m.Unit == unit && (len(m.Tiers) == 0 || slices.Contains(m.Tiers, t)) {
			return m, true
		}
	}
	return foreignMetric(unit), false
}

// MetricOf returns what a row's unit means. Another program's benchmarks are summarised by their medians, as benchstat does.
func MetricOf(row Row) Metric {
	m, _ := row.Comparison.Tier.Metric(row.Unit)
	m.Mean = m.Mean && row.Ours()
	return m
}

// TimedApart reports whether a benchmark is of calls that the cycle tier's time for a pod leaves out.
func TimedApart(b Benchmark) bool {
	return b.Comparison.Tier == Cycle && !Cycle.Info().Sums(b.Point)
}

// ProfilesOf lists the kinds of profile that can explain a rise of a metric.
func ProfilesOf(m Metric) []ProfileKind {
	if m.Profile != "" {
		return []ProfileKind{m.Profile}
	}
	return []ProfileKind{GuestProfile, CPUProfile}
}
