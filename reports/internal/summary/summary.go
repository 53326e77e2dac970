// Package summary turns a result into the figures and sentences that every
// output format shows, so that no two formats can disagree. Package report
// calls it, and hands its [Report] to the packages that write the formats.
//
// [New] arranges the samples as comparisons, each with a [Metric] for every
// unit and extension point, and in it a [Cell] for every arm.
package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
)

// Summary is a result, arranged for reading.
type Summary struct {
	Result *results.Result
	// Comparisons are in the order of the plan, then of the file. They include
	// planned ones that have no sample.
	Comparisons []*Comparison
	Headlines   []Headline
	// Notices say what limits the trust in the figures, worst first.
	Notices []Notice

	byID map[string]*Comparison
}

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
}

// New summarises r.
func New(r *results.Result) *Summary {
	byID := map[string]*Comparison{}
	s := &Summary{Result: r, byID: byID}
	find := func(b results.Benchmark) *Comparison {
		if byID[b.ID] == nil {
			byID[b.ID] = &Comparison{ID: b.ID, Key: b.Comparison, Variant: b.Variant}
			s.Comparisons = append(s.Comparisons, byID[b.ID])
		}
		return byID[b.ID]
	}
	for _, folder := range r.Folders {
		for _, planned := range folder.Run.Plan.Comparisons {
			c := find(planned.Key().Benchmark("", ""))
			c.Folder = folder
			c.Plan = planned
			c.Key = planned.Key()
		}
	}
	groups := map[*Comparison][]results.Group{}
	for _, g := range r.Groups() {
		c := find(g.Benchmark)
		groups[c] = append(groups[c], g)
	}
	for _, c := range s.Comparisons {
		c.fill(groups[c])
	}
	for _, c := range s.Comparisons {
		c.Memory = s.memoryOf(c)
	}
	correct(s.Comparisons)
	for _, c := range s.Comparisons {
		c.markMovedWork()
	}
	s.Headlines = headlines(s.Comparisons)
	s.Notices = notices(s)
	return s
}

// Find returns the comparison that a benchmark belongs to, or nil.
func (s *Summary) Find(b results.Benchmark) *Comparison { return s.byID[b.ID] }

// Measured returns the comparisons of schedbench's tiers that have samples.
func (s *Summary) Measured() []*Comparison {
	return slices.DeleteFunc(slices.Clone(s.Comparisons), func(c *Comparison) bool { return c.Tier == "" || len(c.Metrics) == 0 })
}

// Tier returns the comparisons of one tier that have samples.
func (s *Summary) Tier(tier results.Tier) []*Comparison { return inTier(s.Comparisons, tier) }

func inTier(comparisons []*Comparison, tier results.Tier) []*Comparison {
	return slices.DeleteFunc(slices.Clone(comparisons), func(c *Comparison) bool { return c.Tier != tier || len(c.Metrics) == 0 })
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
	// The file's order is that of the first round, which differs from run to run.
	rank := func(arm string) int {
		if arm == c.Reference {
			return 0
		}
		return cmp.Or(map[string]int{results.ArmWasm: 1, results.ArmExtender: 3, results.ArmNone: 4, results.ArmControl: 5}[arm], 2)
	}
	slices.SortFunc(c.Arms, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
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
	if len(c.Metrics) == 0 {
		return nil
	}
	return cmp.Or(c.Metric("", c.Tier.Info().Unit), append(c.Speeds(), c.Metrics[0])[0])
}

// Speeds are the metrics that say how fast an arm is as a whole.
func (c *Comparison) Speeds() []*Metric {
	return slices.DeleteFunc(slices.Clone(c.Metrics), func(m *Metric) bool { return !m.Speed })
}

// Subjects are the arms under test: all but the reference, its control, none and extender.
// The extender is under test only if no other arm is.
func (c *Comparison) Subjects() []string {
	arms := slices.DeleteFunc(slices.Clone(c.Arms), func(arm string) bool {
		return arm == c.Reference || arm == results.ArmNone || c.IsControl(arm)
	})
	if len(arms) > 1 {
		return slices.DeleteFunc(arms, func(arm string) bool { return arm == results.ArmExtender })
	}
	return arms
}

// IsControl reports whether an arm is the reference a second time, and not a user's guest of that name.
func (c *Comparison) IsControl(arm string) bool {
	sameModule := func(a, b results.Guest) bool { return a.SHA256 == b.SHA256 }
	return arm == results.ArmControl && c.Tier != "" && c.Reference != "" &&
		slices.EqualFunc(c.Guests(arm), c.Guests(c.Reference), sameModule)
}

// Profiles reads those of the comparison, which may be nil.
func (c *Comparison) Profiles() stacks.Set {
	if c == nil {
		return nil
	}
	return stacks.Load(c.Folder, c.Key, c.Arms)
}
