package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// View is one answer to what a pod costs the scheduler: its time on some number of cores, or its serial time.
type View struct {
	// Label is such as "1 core" or "serial time".
	Label      string
	Comparison *Comparison
	Metric     *Metric
}

// Views has an arm's time per pod on each number of cores, from the fewest, and then
// its serial time. That is taken from the fewest cores, where it is sharpest.
// There are no views of an arm without an overhead in serial time.
func (h Headline) Views(arm string) (views []View) {
	var serial []View
	for _, c := range h.Comparisons {
		m := c.Metric("", results.UnitSerialPerPod)
		if !m.hasOverhead(arm) || !c.Main().hasOverhead(arm) {
			continue
		}
		views = append(views, View{Label: c.CoresLabel(), Comparison: c, Metric: c.Main()})
		if serial == nil {
			serial = []View{{Label: "serial time", Comparison: c, Metric: m}}
		}
	}
	return append(views, serial...)
}

func (m *Metric) hasOverhead(arm string) bool {
	cell := m.Cell(arm)
	return cell != nil && cell.Overhead != nil
}

// clause gives an arm's overhead, as in "1.09× (1.08–1.10) on 1 core".
func (v View) clause(arm string) string {
	preposition := "on"
	if v.Metric.Unit == results.UnitSerialPerPod {
		preposition = "in"
	}
	return fmt.Sprintf("%s %s %s", v.Metric.Cell(arm).Versus(), preposition, v.Label)
}

// CoresLabel names the cores that the arms had, as "1 core" or "all 2 cores". It is "" in a tier that gives no choice.
func (c *Comparison) CoresLabel() string {
	switch {
	case !c.Tier.Info().Pinned:
		return ""
	case c.Cores != results.AllCores:
		return human.Plural(int(c.Cores), "core")
	}
	if main := c.Main(); main != nil {
		hosts := main.Cells[0].Hosts
		if len(hosts) == 1 && hosts[0].GOMAXPROCS > 1 {
			return "all " + human.Plural(hosts[0].GOMAXPROCS, "core")
		}
	}
	return "all cores"
}

// onEachCores returns c and the comparisons that differ from it only in their cores, from the fewest cores to all.
func onEachCores(comparisons []*Comparison, c *Comparison) []*Comparison {
	alike := slices.DeleteFunc(slices.Clone(comparisons), func(other *Comparison) bool {
		return other.Tier != c.Tier || other.Case() != c.Case()
	})
	rank := func(c *Comparison) int { return cmp.Or(int(c.Cores), math.MaxInt) }
	slices.SortStableFunc(alike, func(a, b *Comparison) int { return cmp.Compare(rank(a), rank(b)) })
	return alike
}

// ComputedShare is the largest share of a pod's time, in the arm or its reference, that was computed and not timed.
func (c *Comparison) ComputedShare(arm string) (share float64) {
	for _, name := range []string{arm, c.Reference} {
		computed := c.Metric("", results.UnitComputedPerPod).Cell(name)
		whole := c.Main().Cell(name)
		if computed == nil || whole == nil {
			continue
		}
		podTime := whole.Value.Center
		if whole.Unit == results.UnitThroughput {
			podTime = 1e9 / whole.Value.Center
		}
		share = max(share, computed.Value.Center/podTime)
	}
	return share
}

// DescribeComputed labels figures of which up to that share is computed. It returns "" for none.
func DescribeComputed(share float64) string {
	if share == 0 {
		return ""
	}
	return "up to " + human.Fraction.Format(math.Ceil(share*1000)/1000) + " of a pod's time is computed"
}
