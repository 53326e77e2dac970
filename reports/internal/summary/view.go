package summary

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// View is one way to ask what an arm costs, and a column of the [Answer].
type View struct {
	// Title heads the column, as "1 core". Phrase is its form in a sentence, as "on 1 core".
	Title, Phrase string

	kind  viewKind
	cores results.Cores
}

// viewKind orders the views.
type viewKind int

const (
	onCores viewKind = iota
	inSerialTime
	inCluster
	inOwnCalls
	inMemory
)

var (
	serialView  = View{Title: "serial time", Phrase: "in serial time", kind: inSerialTime}
	clusterView = View{Title: "in a cluster", Phrase: "in a cluster", kind: inCluster}
	callsView   = View{Title: "own calls", Phrase: "in the plugin's own calls", kind: inOwnCalls}
	memoryView  = View{Title: "memory added", kind: inMemory}
)

// viewOf returns the view that a comparison's main metric gives.
func viewOf(c *Comparison) View {
	switch tier := c.Tier.Info(); {
	case tier.APIServer:
		return clusterView
	case tier.PluginOnly:
		return callsView
	}
	return View{Title: c.CoresLabel(), Phrase: "on " + c.CoresLabel(), kind: onCores, cores: c.Cores}
}

// SharesScale reports whether two views' figures are of a size, so that one scale suits both.
func (v View) SharesScale(other View) bool { return v.kind == other.kind }

// metric returns the view's metric in a comparison, or nil.
func (v View) metric(c *Comparison) *Metric {
	switch v.kind {
	case inSerialTime:
		return c.Metric("", results.UnitSerialPerPod)
	case inMemory:
		return c.Metric("", results.UnitResident)
	}
	if main := c.Main(); main != nil && main.Speed {
		return main
	}
	return nil
}

func compareViews(a, b View) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), compareCores(a.cores, b.cores), cmp.Compare(a.Title, b.Title))
}

// compareCores orders from the fewest cores to all.
func compareCores(a, b results.Cores) int {
	return cmp.Compare(cmp.Or(int(a), math.MaxInt), cmp.Or(int(b), math.MaxInt))
}

// source is the comparison from which a plugin's figures in a view are taken.
type source struct {
	view       View
	comparison *Comparison
}

// sourcesOf picks the views of one plugin's comparisons. They are those of the scheduler tier: its fewest and its most
// cores, serial time and memory. The other tiers stand in where that has no sample, or lacks an arm that they have.
func sourcesOf(comparisons []*Comparison) (sources []source) {
	scheduler := typical(comparisons, results.Scheduler, nil)
	if scheduler != nil {
		sources = schedulerSources(comparisons, scheduler)
	}
	like := scheduler
	for _, tier := range []results.Tier{results.Cluster, results.Cycle} {
		c := typical(comparisons, tier, like)
		if c == nil {
			continue
		}
		isNew := func(arm string) bool {
			return !slices.ContainsFunc(sources, func(s source) bool { return slices.Contains(s.comparison.contenders(), arm) })
		}
		if scheduler.Main() == nil || slices.ContainsFunc(c.contenders(), isNew) {
			sources = append(sources, source{viewOf(c), c})
		}
		like = cmp.Or(like, c)
	}
	return sources
}

func schedulerSources(comparisons []*Comparison, typical *Comparison) (sources []source) {
	alike := slices.DeleteFunc(slices.Clone(comparisons), func(c *Comparison) bool {
		return c.Tier != typical.Tier || c.Case() != typical.Case()
	})
	slices.SortStableFunc(alike, func(a, b *Comparison) int { return compareCores(a.Cores, b.Cores) })
	for _, c := range slices.Compact([]*Comparison{alike[0], alike[len(alike)-1]}) {
		sources = append(sources, source{viewOf(c), c})
	}
	// Serial time is sharpest on the fewest cores.
	for _, view := range []View{serialView, memoryView} {
		if i := slices.IndexFunc(alike, func(c *Comparison) bool { return view.metric(c) != nil }); i >= 0 {
			sources = append(sources, source{view, alike[i]})
		}
	}
	return sources
}

// usualNodes is the size that the answer prefers: that of the default suite.
const usualNodes = 500

// typical picks the comparison of a tier that best stands for a plugin, or nil. The choice never depends on the figures.
func typical(comparisons []*Comparison, tier results.Tier, like *Comparison) *Comparison {
	var best *Comparison
	bestScore := -1
	for _, c := range comparisons {
		// Each wish outweighs all that follow it.
		wishes := []bool{len(c.Speeds()) > 0, len(c.Subjects()) > 0, like != nil && c.Case() == like.Case(), c.Variant == "", c.Nodes == usualNodes}
		score := 0
		for _, wish := range wishes {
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
