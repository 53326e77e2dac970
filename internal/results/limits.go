package results

import (
	"cmp"
	"slices"
)

// Floor is the size, in a metric's unit, below which a difference is set-up,
// background work or the machine, however large a fraction of the figure that is.
type Floor struct {
	// Change is too small to be a regression, and Noise too small to hide one.
	Change, Noise float64
}

// Limits say how the gate judges a metric in one tier, as far as its policy does not.
type Limits struct {
	Tier Tier
	// Threshold and Resolution are the least that the metric's noise allows, or 0 if the usual ones do.
	Threshold, Resolution float64
	// Floor, unless it is zero, replaces the metric's.
	Floor Floor
	// Required is set if every arm has the metric, so that its row may not vanish.
	Required bool
	// When is the least that a row needs for these limits to hold. The first that fit it do.
	When Sharpness
}

// Sharpness is how well the conditions of a measurement let a change in a time be seen.
type Sharpness int

// The degrees of sharpness, each of which includes those before it.
const (
	// Outdone is a row on several cores that has a twin on one core, by which a pass is decided.
	Outdone Sharpness = iota
	// Brief is a row of a workload that the gate added, and measures for few rounds.
	Brief
	// Raw is a row that the machine's drift moves.
	Raw
	// Steady is one in which drift cancels: it is an overhead, or both sides ran in the same rounds.
	Steady
	// SteadyOnOneCore is the sharpest.
	SteadyOnOneCore
)

// LimitsOf returns the gate's limits for a row, with the floor that holds for it. judged is false for a row that only informs.
func LimitsOf(row Row, sharpness Sharpness) (limits Limits, judged bool) {
	m := MetricOf(row)
	tier := row.Comparison.Tier
	fitting := slices.IndexFunc(m.Judged, func(l Limits) bool { return l.Tier == tier && l.When <= sharpness })
	switch {
	case !row.Ours():
		limits = Limits{Required: true}
		judged = true
	case TimedApart(row.Benchmark) && row.Unit == UnitTime:
		limits = callsTimedApart
		judged = true
	case row.Point == "" && fitting >= 0:
		limits = m.Judged[fitting]
		judged = true
	}
	// The figure that stands for a tier is in every run, even where it only informs.
	limits.Required = limits.Required || row.Point == "" && row.Unit == tier.Info().Unit
	limits.Floor = cmp.Or(limits.Floor, m.Floor)
	return limits, judged
}

// IsPodTime reports whether a row is a pod's whole time in the cycle or the scheduler tier, or the serial part of that.
func (r Row) IsPodTime() bool {
	tier := r.Comparison.Tier
	return (tier == Cycle || tier == Scheduler) && r.Point == "" && (r.Unit == UnitTime || r.Unit == UnitSerialPerPod)
}
