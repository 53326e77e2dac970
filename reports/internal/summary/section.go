package summary

import (
	"slices"

	"github.com/schedbench/schedbench/perf/results"
)

// Section is the comparisons of one tier, as the terminal and Markdown list them.
type Section struct {
	// TierInfo is zero for the benchmarks that are not schedbench's.
	results.TierInfo
	Comparisons []*Comparison
	// Columns are the tier's brief metrics that some comparison has.
	Columns []*Metric
}

// Sections has an entry for each tier with samples, from the cluster down to
// the plugin's own calls, and then one for any other benchmarks.
func (s *Summary) Sections() []Section {
	var sections []Section
	for _, tier := range slices.Backward(append([]results.TierInfo{{}}, results.Tiers()...)) {
		section := Section{TierInfo: tier, Comparisons: s.Tier(tier.Tier)}
		for _, known := range tier.Tier.Metrics() {
			i := slices.IndexFunc(section.Comparisons, func(c *Comparison) bool { return c.Metric("", known.Unit) != nil })
			if i >= 0 && known.Brief {
				section.Columns = append(section.Columns, section.Comparisons[i].Metric("", known.Unit))
			}
		}
		if len(section.Comparisons) == 0 {
			continue
		}
		if len(section.Columns) == 0 {
			section.Columns = []*Metric{section.Comparisons[0].Main()}
		}
		sections = append(sections, section)
	}
	return sections
}

// Heading names the section and says what it measures.
func (s Section) Heading() string {
	if s.Tier == "" {
		return "Other benchmarks"
	}
	return s.Benchmark + " tier: " + s.About
}

// Legend says what the figures of the sections are.
const Legend = "Rates and costs per pod are means over the rounds, other figures medians; 95% intervals are in brackets. " +
	"Overhead is cost ÷ the reference arm's, so above 1× is worse, for pods/s too."
