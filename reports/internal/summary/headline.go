package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Headline answers, for one plugin, what wasm costs.
type Headline struct {
	Plugin string
	// Comparisons are those that the answer rests on: one for each tier with samples, in the
	// order of [results.Tiers]. The scheduler tier has one for each number of cores, from the fewest.
	Comparisons []*Comparison
	// Sentence is about the first arm under test.
	Sentence string
	// Details are further sentences: the other arms and workloads.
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
	var arms []string
	for _, tier := range results.Tiers() {
		if c := typical(comparisons, tier.Tier, like); c != nil {
			h.Comparisons = append(h.Comparisons, onEachCores(comparisons, c)...)
			like = c
		}
	}
	sources := h.Sources()
	if len(sources) == 0 {
		h.Sentence = "No sample of this plugin finished."
		return h
	}
	for _, c := range sources {
		for _, arm := range c.Subjects() {
			if !slices.Contains(arms, arm) {
				arms = append(arms, arm)
			}
		}
	}
	if len(arms) == 0 {
		arms = sources[0].Arms[:1]
	}
	h.Sentence = h.answer(arms[0])
	for _, arm := range arms[1:] {
		h.Details = append(h.Details, h.answer(arm))
	}
	if text := spread(comparisons, sources[0], arms[0]); text != "" {
		h.Details = append(h.Details, text)
	}
	return h
}

// Sources are the comparisons that the sentence quotes, in its order. The
// plugin's own calls come last, and only if no tier ran a scheduler by itself.
func (h Headline) Sources() []*Comparison {
	var whole, calls []*Comparison
	for _, c := range h.Comparisons {
		if c.Tier.Info().PluginOnly {
			calls = append(calls, c)
		} else {
			whole = append(whole, c)
		}
	}
	if slices.ContainsFunc(whole, func(c *Comparison) bool { return !c.Tier.Info().APIServer }) {
		return whole
	}
	return append(whole, calls...)
}

// typical picks the comparison of a tier that best stands for a plugin. The
// choice never depends on the figures.
func typical(comparisons []*Comparison, tier results.Tier, like *Comparison) *Comparison {
	var best *Comparison
	bestScore := -1
	for _, c := range comparisons {
		score := 0
		for _, wish := range []bool{len(c.Subjects()) > 0, like != nil && c.Case() == like.Case(), c.Variant == "", c.Nodes == usualNodes} {
			score *= 2
			if wish {
				score++
			}
		}
		if c.Tier == tier && score > bestScore {
			best = c
			bestScore = score
		}
	}
	return best
}

// ReferenceName is a reference arm as a sentence names it.
func ReferenceName(arm string) string {
	if arm == results.ArmNone {
		return "no plugin"
	}
	return arm
}

// spread gives the range of an overhead over a plugin's comparisons in the tier and
// on the cores of the typical one, so that it cannot hide a bad one.
func spread(comparisons []*Comparison, typical *Comparison, arm string) string {
	overhead := func(c *Comparison) *stats.Estimate {
		if cell := c.Main().Cell(arm); cell != nil && c.Tier == typical.Tier && c.Cores == typical.Cores {
			return cell.Overhead
		}
		return nil
	}
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c *Comparison) bool { return overhead(c) == nil })
	if len(comparisons) < 2 {
		return ""
	}
	slices.SortStableFunc(comparisons, func(a, b *Comparison) int { return cmp.Compare(overhead(a).Center, overhead(b).Center) })
	least := comparisons[0]
	most := comparisons[len(comparisons)-1]
	return fmt.Sprintf("Over %d %s-tier comparisons, the overhead of %s runs from %s (%s) to %s (%s).",
		len(comparisons), typical.Tier, arm,
		human.Ratio.Center(*overhead(least)), least.Setting(), human.Ratio.Center(*overhead(most)), most.Setting())
}
