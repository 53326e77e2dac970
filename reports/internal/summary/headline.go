package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/human"
)

// Headline answers, for one plugin, what wasm costs.
type Headline struct {
	Plugin string
	// Comparisons are those that the answer rests on, one for each tier with samples.
	Comparisons []*Comparison
	// Lead is the cell that Sentence is about. It is nil if no arm has a speed.
	Lead     *Cell
	Sentence string
	// Details are further sentences: the other tier, arms and workloads.
	Details []string
}

// Title heads a report.
func (s *Summary) Title() string {
	if len(s.Headlines) == 0 {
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

// usualNodes is the size that a headline prefers: that of the default suite.
const usualNodes = 500

func headlines(comparisons []*Comparison) []Headline {
	var plugins []string
	measured := map[string][]*Comparison{}
	for _, c := range comparisons {
		if c.Tier != "" && !slices.Contains(plugins, c.Plugin) {
			plugins = append(plugins, c.Plugin)
		}
		if len(c.Speeds()) > 0 {
			measured[c.Plugin] = append(measured[c.Plugin], c)
		}
	}
	var all []Headline
	for _, plugin := range plugins {
		all = append(all, newHeadline(plugin, measured[plugin]))
	}
	return all
}

func newHeadline(plugin string, comparisons []*Comparison) Headline {
	h := Headline{Plugin: plugin}
	var like *Comparison
	for _, tier := range results.Tiers() {
		if c := typical(comparisons, tier.Tier, like); c != nil {
			h.Comparisons, like = append(h.Comparisons, c), c
		}
	}
	var sentences []string
	for _, c := range h.Comparisons {
		arms := c.Subjects()
		if len(arms) == 0 {
			arms = c.Arms[:1]
		}
		for _, arm := range arms {
			if cell := c.Main().Cell(arm); cell != nil {
				h.Lead = cmp.Or(h.Lead, cell)
				sentences = append(sentences, c.sentence(cell))
			}
		}
	}
	if h.Lead == nil {
		h.Sentence = "No sample of this plugin finished."
		return h
	}
	h.Sentence, h.Details = sentences[0], sentences[1:]
	if text := spread(comparisons, h.Comparisons[0].Tier, h.Lead); text != "" {
		h.Details = append(h.Details, text)
	}
	return h
}

// typical picks the comparison of a tier that best stands for a plugin. The
// choice never depends on the outcome.
func typical(comparisons []*Comparison, tier results.Tier, like *Comparison) *Comparison {
	var best *Comparison
	bestScore := -1
	for _, c := range comparisons {
		score := 0
		for _, wish := range []bool{len(c.Subjects()) > 0, like != nil && c.Setting() == like.Setting(), c.Variant == "", c.Nodes == usualNodes} {
			if score *= 2; wish {
				score++
			}
		}
		if c.Tier == tier && score > bestScore {
			best, bestScore = c, score
		}
	}
	return best
}

// sentence says what a cell of the comparison's main metric shows.
func (c *Comparison) sentence(cell *Cell) string {
	m := c.Main()
	where := "In the " + strings.ToLower(c.Tier.Info().Title)
	amount := func(number string) string {
		if m.HigherIsBetter {
			return number + " " + m.Unit
		}
		return number + " per pod"
	}
	if cell.Overhead == nil {
		verb := "takes"
		if m.HigherIsBetter {
			verb = "reaches"
		}
		return fmt.Sprintf("%s, %s %s %s (%s), with no reference arm to compare with.",
			where, cell.Arm, verb, amount(m.Kind.Format(cell.Value.Center)), certainty(m.Kind, cell.Value))
	}
	ratio, sure := human.Ratio.Center(*cell.Overhead), certainty(human.Ratio, *cell.Overhead)
	costs := amount(m.Kind.Format(cell.Value.Center) + " against " + m.Kind.Format(m.Cell(c.Reference).Value.Center))
	reference := ReferenceName(c.Reference)
	if cell.Finding() == Indistinguishable {
		return fmt.Sprintf("%s, the data cannot tell %s from %s: %s the time (%s), %s.", where, cell.Arm, reference, ratio, sure, costs)
	}
	verb := "takes"
	if cell.Finding() == TooFewRounds {
		verb = "seems to take"
	}
	return fmt.Sprintf("%s, %s %s %s the time of %s (%s): %s.", where, cell.Arm, verb, ratio, reference, sure, costs)
}

// ReferenceName is a reference arm as a sentence names it.
func ReferenceName(arm string) string {
	if arm == results.ArmNone {
		return "no plugin"
	}
	return arm
}

func certainty(kind human.Kind, e results.Estimate) string {
	if !e.Bounded() {
		return human.Plural(e.N, "round") + ", too few to be sure"
	}
	return "95% interval " + kind.Interval(e)
}

// spread gives the range of an overhead over a plugin's comparisons, so that
// the typical one cannot hide a bad one.
func spread(comparisons []*Comparison, tier results.Tier, lead *Cell) string {
	overhead := func(c *Comparison) *results.Estimate {
		if cell := c.Metric("", lead.Unit).Cell(lead.Arm); cell != nil && c.Tier == tier {
			return cell.Overhead
		}
		return nil
	}
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c *Comparison) bool { return overhead(c) == nil })
	if len(comparisons) < 2 {
		return ""
	}
	slices.SortStableFunc(comparisons, func(a, b *Comparison) int { return cmp.Compare(overhead(a).Center, overhead(b).Center) })
	least, most := comparisons[0], comparisons[len(comparisons)-1]
	return fmt.Sprintf("Over %d %s-tier comparisons, the overhead of %s runs from %s (%s) to %s (%s).",
		len(comparisons), least.Tier, lead.Arm,
		human.Ratio.Center(*overhead(least)), least.Setting(), human.Ratio.Center(*overhead(most)), most.Setting())
}
