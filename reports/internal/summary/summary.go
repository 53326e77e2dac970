// Package summary turns a result into the figures and sentences that every
// output format shows, so that no two formats can disagree. Package report
// calls it, and hands its [Report] to the packages that write the formats.
//
// [New] arranges the samples as comparisons, each with a [Metric] for every
// unit and extension point, and in it a [Cell] for every arm. The [Answer]
// picks the few cells that a report opens with.
package summary

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Summary is a result, arranged for reading.
type Summary struct {
	Result *results.Result
	// Comparisons are in the order of the plan, then of the file. They include
	// planned ones that have no sample.
	Comparisons []*Comparison
	Arms        Arms
	Answer      Answer
	// Notices say what limits the trust in the figures, worst first.
	Notices []Notice

	byID map[string]*Comparison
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
	s.Arms = armsOf(r, s.Comparisons)
	for _, c := range s.Comparisons {
		c.Names = s.Arms
		c.Memory = s.memoryOf(c)
		c.markMovedWork()
	}
	s.Answer = newAnswer(s.Comparisons, s.Arms)
	s.Notices = notices(s)
	return s
}

// Title heads a report.
func (s *Summary) Title() string {
	if len(s.Answer.Headlines) == 0 {
		return "Benchmark results"
	}
	return "What WebAssembly costs the scheduler"
}

// Subtitle says what was measured, and where.
func (s *Summary) Subtitle() string {
	r := s.Result
	parts := []string{r.Path, human.Plural(len(s.Comparisons), "benchmark"), r.CPU}
	if len(r.Folders) > 0 {
		run := r.Folders[0].Run
		parts = []string{"Suite " + run.Plan.Suite, human.Time(run.Started), r.CPU, human.Plural(run.Machine.Cores, "core"), "Kubernetes " + run.Versions.Kubernetes}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// Find returns the comparison that a benchmark belongs to, or nil.
func (s *Summary) Find(b results.Benchmark) *Comparison { return s.byID[b.ID] }

// Measured returns the comparisons of schedbench's tiers that have samples.
func (s *Summary) Measured() []*Comparison {
	return slices.DeleteFunc(slices.Clone(s.Comparisons), func(c *Comparison) bool { return c.Tier == "" || len(c.Metrics) == 0 })
}

// Tier returns the comparisons of one tier that have samples.
func (s *Summary) Tier(tier results.Tier) []*Comparison {
	return slices.DeleteFunc(slices.Clone(s.Comparisons), func(c *Comparison) bool { return c.Tier != tier || len(c.Metrics) == 0 })
}
