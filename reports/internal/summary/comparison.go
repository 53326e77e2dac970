package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
)

// Comparison is the arms of one benchmark. A benchmark without arm= has one
// arm, named "".
type Comparison struct {
	// ID is the benchmark's name without point= and arm=.
	ID string
	// Key is zero for a benchmark that is not schedbench's.
	results.Key
	// Variant is the rest of the name but for the cores, such as "workers=16".
	Variant string
	// Arms are those with samples, the reference first.
	Arms      []string
	Reference string
	// Metrics are in the order of [results.Metrics], then of the file.
	Metrics []*Metric
	// Folder is nil and Plan is zero for a plain benchmark file.
	Folder *results.Folder
	Plan   results.Comparison
	// Memory is the comparison that measured the resident memory of this plugin on
	// this workload: c itself, that of another tier, or nil.
	Memory *Comparison
	// Names are the result's arms.
	Names Arms
}

func (c *Comparison) fill(groups []results.Group) {
	for _, g := range groups {
		for _, series := range g.Arms {
			if !slices.Contains(c.Arms, series.Arm) {
				c.Arms = append(c.Arms, series.Arm)
			}
		}
	}
	c.Reference = results.ReferenceArm(c.Arms)
	sortArms(c.Arms, c.Reference)
	for _, g := range groups {
		c.Metrics = append(c.Metrics, newMetric(c, g))
	}
	c.addGuestAllocations()
	known := c.Tier.Metrics()
	position := func(m *Metric) int {
		if i := slices.IndexFunc(known, func(k results.Metric) bool { return k.Unit == m.Unit }); i >= 0 {
			return i
		}
		return len(known)
	}
	slices.SortStableFunc(c.Metrics, func(a, b *Metric) int { return position(a) - position(b) })
}

// Title names the comparison within its tier.
func (c *Comparison) Title() string {
	if c.Tier == "" {
		return c.ID
	}
	return c.Plugin + ", " + c.Setting()
}

// FullTitle names the comparison among all others.
func (c *Comparison) FullTitle() string {
	if c.Tier == "" {
		return c.ID
	}
	return c.Title() + " (" + string(c.Tier) + ")"
}

// Case is the workload, size and variant.
func (c *Comparison) Case() string {
	text := c.Workload + ", " + human.Plural(c.Nodes, "node")
	if c.Variant != "" {
		text += ", " + c.Variant
	}
	return text
}

// Setting is the case and the cores.
func (c *Comparison) Setting() string {
	return strings.TrimSuffix(c.Case()+", "+c.CoresLabel(), ", ")
}

// Rounds is the number of rounds that every arm finished.
func (c *Comparison) Rounds() int {
	rounds := 0
	if m := c.Main(); m != nil {
		rounds = len(m.Cells[0].Values)
		for _, cell := range m.Cells {
			rounds = min(rounds, len(cell.Values))
		}
	}
	return rounds
}

// Metric returns the metric of an extension point, or of the whole for "". It
// returns nil if there is none.
func (c *Comparison) Metric(point, unit string) *Metric {
	if c == nil {
		return nil
	}
	for _, m := range c.Metrics {
		if m.Point == point && m.Unit == unit {
			return m
		}
	}
	return nil
}

// Main is the metric that stands for the comparison, or nil if it has no sample.
func (c *Comparison) Main() *Metric {
	if c == nil || len(c.Metrics) == 0 {
		return nil
	}
	return cmp.Or(c.Metric("", c.Tier.Info().Unit), append(c.Speeds(), c.Metrics[0])[0])
}

// Speeds are the metrics that say how fast an arm is as a whole.
func (c *Comparison) Speeds() []*Metric {
	return slices.DeleteFunc(slices.Clone(c.Metrics), func(m *Metric) bool { return !m.Speed })
}

// plannedArms are the arms that a comparison has or should have had.
func (c *Comparison) plannedArms() []string { return distinct(slices.Concat(c.Arms, c.Plan.Arms)) }

// IsContender reports whether a reader could choose an arm in place of the reference: it is not that, its control or none.
func (c *Comparison) IsContender(arm string) bool {
	return arm != results.ReferenceArm(c.plannedArms()) && arm != results.ArmNone && !c.IsControl(arm)
}

// contenders lists the planned arms for which [Comparison.IsContender] holds.
func (c *Comparison) contenders() []string {
	return slices.DeleteFunc(c.plannedArms(), func(arm string) bool { return !c.IsContender(arm) })
}

// Subjects are the arms under test: the contenders that have samples.
// The extender is under test only if no other arm is.
func (c *Comparison) Subjects() []string {
	arms := slices.DeleteFunc(slices.Clone(c.Arms), func(arm string) bool { return !c.IsContender(arm) })
	if len(arms) > 1 {
		return slices.DeleteFunc(arms, func(arm string) bool { return arm == results.ArmExtender })
	}
	return arms
}

// IsControl reports whether an arm is the reference a second time, and not a user's guest of that name.
func (c *Comparison) IsControl(arm string) bool {
	sameModule := func(a, b results.Guest) bool { return a.SHA256 == b.SHA256 }
	return arm == results.ArmControl && c.Tier != "" && slices.EqualFunc(c.Guests(arm), c.Guests(c.Reference), sameModule) &&
		results.ReferenceArm(c.plannedArms()) != ""
}

// Profiles reads those of the comparison, which may be nil.
func (c *Comparison) Profiles() stacks.Set {
	if c == nil {
		return nil
	}
	return stacks.Load(c.Folder, c.Key, c.Arms)
}

// CoresLabel names the cores that the arms had, as "1 core" or "all 2 cores". It is "" in a tier that gives no choice.
func (c *Comparison) CoresLabel() string {
	switch {
	case !c.Tier.Info().Pinned:
		return ""
	case c.Cores != results.AllCores:
		return human.Plural(int(c.Cores), "core")
	case c.allCores() > 1:
		return "all " + human.Plural(c.allCores(), "core")
	}
	return "all cores"
}

// allCores is the number of cores that the run could use, or 0 if that is unknown.
func (c *Comparison) allCores() int {
	if c.Folder != nil {
		return c.Folder.Run.Machine.GOMAXPROCS
	}
	if main := c.Main(); main != nil && len(main.Cells[0].Hosts) == 1 {
		return main.Cells[0].Hosts[0].GOMAXPROCS
	}
	return 0
}

// ComputedShare is the largest share of a pod's time, in the arm or its reference, that was computed and not timed.
func (c *Comparison) ComputedShare(arm string) (share float64) {
	for _, name := range []string{arm, c.Reference} {
		computed := c.Metric("", results.UnitComputedPerPod).Cell(name)
		whole := c.Main().Cell(name)
		if computed != nil && whole != nil {
			share = max(share, computed.Value.Center/whole.podTime(whole.Value.Center))
		}
	}
	return share
}

// WhyMissing says why a planned comparison has no sample.
func (c *Comparison) WhyMissing() string {
	for _, failure := range c.Folder.Run.Failures {
		if failure.Comparison == c.ID {
			return failure.Cause
		}
	}
	return "the run ended before its first sample"
}
