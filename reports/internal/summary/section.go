package summary

import (
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// Section is some comparisons of one tier, to be listed in one table.
type Section struct {
	results.TierInfo
	Comparisons []*Comparison
	// Columns are the tier's brief metrics that some comparison has. The speeds among them get an overhead.
	Columns []results.Metric
}

// Sections has an entry for each tier with samples, from the cluster down to the plugin's own calls.
func (s *Summary) Sections() []Section { return sections(s.Comparisons) }

// HeadlineSections is [Summary.Sections] for only the comparisons that the headlines rest on.
func (s *Summary) HeadlineSections() []Section {
	var comparisons []*Comparison
	for _, h := range s.Headlines {
		comparisons = append(comparisons, h.Comparisons...)
	}
	return sections(comparisons)
}

func sections(comparisons []*Comparison) []Section {
	var all []Section
	for _, tier := range slices.Backward(results.Tiers()) {
		s := Section{TierInfo: tier, Comparisons: inTier(comparisons, tier.Tier)}
		if len(s.Comparisons) == 0 {
			continue
		}
		for _, m := range tier.Tier.Metrics() {
			if m.Brief && slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool {
				return slices.ContainsFunc(c.Arms, func(arm string) bool { return c.Brief(m.Unit, arm) != "" })
			}) {
				s.Columns = append(s.Columns, m)
			}
		}
		if len(s.Columns) == 0 {
			s.Columns = []results.Metric{s.Comparisons[0].Main().Metric}
		}
		all = append(all, s)
	}
	return all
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
	first := s.Comparisons[0].Plan.Pairing
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool { return c.Plan.Pairing != first }) {
		return ""
	}
	return first
}

// Legend says what the figures of the sections are.
func (s *Summary) Legend() string {
	legend := "Rates and costs per pod are means over the rounds, other figures medians"
	if len(s.Measured()) == 0 {
		legend = "Figures are medians over the rounds"
	}
	legend += "; intervals are 95%. Overhead is cost ÷ the reference arm's, so above 1× is worse, for pods/s too. " +
		"The sign ~ marks what the data cannot tell from 1×, given the number of rows."
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool {
		return slices.ContainsFunc(c.Arms, c.IsControl)
	}) {
		legend += " The arm control is the reference again: its overhead is the noise floor."
	}
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool { return c.Metric("", results.UnitSerialPerPod) != nil }) {
		legend += " Serial is the time that more cores cannot share, so as cores are added the overhead moves towards it."
	}
	if slices.ContainsFunc(s.Comparisons, func(c *Comparison) bool { return c.Metric("", results.UnitComputedPerPod) != nil }) {
		legend += " Computed is the part of a pod's time that is a charge for garbage not yet collected."
	}
	return legend
}
