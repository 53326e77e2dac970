package summary

import (
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// Section is some comparisons of one tier, to be listed in one table.
type Section struct {
	results.TierInfo
	// Comparisons have samples, and Missing are the planned ones that have none.
	Comparisons, Missing []*Comparison
	// Columns are the tier's brief metrics that some comparison has. The speeds among them get an overhead.
	Columns []results.Metric
}

// Sections has an entry for each tier that was measured or planned, from the cluster down to the plugin's own calls.
func (s *Summary) Sections() (all []Section) {
	for _, tier := range slices.Backward(results.Tiers()) {
		section := Section{TierInfo: tier, Comparisons: s.Tier(tier.Tier)}
		for _, c := range s.Comparisons {
			if c.Tier == tier.Tier && c.Main() == nil {
				section.Missing = append(section.Missing, c)
			}
		}
		if len(section.Comparisons)+len(section.Missing) > 0 {
			section.Columns = section.columns()
			all = append(all, section)
		}
	}
	return all
}

func (s Section) columns() (columns []results.Metric) {
	for _, m := range s.Tier.Metrics() {
		if m.Brief && slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool {
			return slices.ContainsFunc(c.Arms, func(arm string) bool { return c.Brief(m.Unit, arm) != "" })
		}) {
			columns = append(columns, m)
		}
	}
	if len(columns) == 0 && len(s.Comparisons) > 0 {
		return []results.Metric{s.Comparisons[0].Main().Metric}
	}
	return columns
}

// Brief writes an arm's value for a section's table, or returns "" if it has none.
func (c *Comparison) Brief(unit, arm string) string {
	if m := c.Metric("", unit); m.Cell(arm) != nil {
		return m.Kind.Center(m.Cell(arm).Value)
	}
	for _, host := range c.Metrics {
		if host.GuestUnit == unit && host.Cell(arm) != nil {
			return host.Cell(arm).GuestShare
		}
	}
	return ""
}

// Heading names the section and says what it measures.
func (s Section) Heading() string {
	heading := s.Benchmark + " tier: " + s.About
	if pairing := s.pairing(); pairing != "" {
		heading += " (" + string(pairing) + ")"
	}
	return heading
}

// Status is that of one of the section's comparisons, with its pairing unless the heading has it.
func (s Section) Status(c *Comparison) string {
	if c.Plan.Pairing == s.pairing() {
		return c.Status()
	}
	return string(c.Plan.Pairing) + ", " + c.Status()
}

// pairing is the one that all of the comparisons have, or "".
func (s Section) pairing() results.Pairing {
	if len(s.Comparisons) == 0 {
		return ""
	}
	first := s.Comparisons[0].Plan.Pairing
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool { return c.Plan.Pairing != first }) {
		return ""
	}
	return first
}

// Legend says what the figures of the sections are.
func (s *Summary) Legend() string {
	if len(s.Measured()) == 0 {
		return "Figures are medians over the rounds, with their 95% intervals."
	}
	legend := "Overhead is cost ÷ the reference arm's, so above 1× is worse, for pods/s too. " +
		"Intervals are 95%, or the summary's for its figures. Among this many, expect some to leave out 1× by chance."
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool { return slices.ContainsFunc(c.Arms, c.IsControl) }) {
		legend += " The arm control is the reference again: its overhead is the noise floor."
	}
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool { return c.Metric("", results.UnitComputedPerPod) != nil }) {
		legend += " Computed is the part of a pod's time that is a charge for garbage not yet collected."
	}
	return legend
}
