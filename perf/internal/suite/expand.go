package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/tiers"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// expander turns a file's items into entries.
type expander struct {
	// dir is where relative paths start.
	dir       string
	version   int
	workloads map[string]*workload.Workload
	// lines says where each comparison so far was asked for.
	lines map[results.Key]int
}

// maxEntries is the most comparisons that are not taken for a slip.
const maxEntries = 10_000

func newExpander(dir string, version int) *expander {
	return &expander{dir: dir, version: version, workloads: map[string]*workload.Workload{}, lines: map[results.Key]int{}}
}

// expand returns the entries of the item at node, which starts from defaults.
func (e *expander) expand(defaults item, node yamlfile.Node) ([]Entry, error) {
	it := defaults
	if err := node.Decode(&it); err != nil {
		return nil, err
	}
	if len(it.plugin) == 0 {
		return nil, node.Errorf("the comparison has no plugin; add one, such as \"plugin: NodeNumber\"")
	}
	var entries []Entry
	for _, ref := range orZero(it.workload) {
		w, err := e.load(ref)
		if err != nil {
			return nil, err
		}
		tiers, err := e.tiers(&it, w, node.Pos)
		if err != nil {
			return nil, err
		}
		for _, plugin := range it.plugin {
			for _, tier := range tiers {
				for _, entry := range it.entries(plugin.Value, w, tier) {
					entry.Where = node.Where()
					if err := e.claim(entry, w, node.Pos); err != nil {
						return nil, err
					}
					entries = append(entries, entry)
				}
			}
		}
	}
	return entries, nil
}

func orZero[T any](list yamlfile.OneOrMore[T]) yamlfile.OneOrMore[T] {
	if len(list) == 0 {
		return make(yamlfile.OneOrMore[T], 1)
	}
	return list
}

// load returns the workload that ref names, or nil if it is empty.
func (e *expander) load(ref yamlfile.At[string]) (*workload.Workload, error) {
	if w, loaded := e.workloads[ref.Value]; loaded || ref.Value == "" {
		return w, nil
	}
	path := ref.Value
	if !slices.Contains(workload.Names(), path) && !filepath.IsAbs(path) {
		path = e.dir + string(filepath.Separator) + path
		if _, err := os.Stat(path); err != nil && !strings.ContainsAny(ref.Value, "./:") {
			return nil, ref.Errorf("%w", yamlfile.Unknown("workload", ref.Value, workload.Names()))
		}
	}
	w, err := workload.Load(path)
	if err != nil {
		return nil, ref.Errorf("%w", err)
	}
	e.workloads[ref.Value] = w
	return w, nil
}

// tiers returns the tiers that the item names, or else all that can run it.
func (e *expander) tiers(it *item, w *workload.Workload, pos yamlfile.Pos) ([]results.Tier, error) {
	pluginOnly := it.workers.Value > 0 || it.scan.Value > 0
	var chosen []results.Tier
	for _, tier := range it.tier {
		chosen = append(chosen, results.Tier(tier.Value))
	}
	switch {
	case len(chosen) > 0:
	case pluginOnly:
		chosen = []results.Tier{results.Cycle}
	default:
		chosen = slices.DeleteFunc(tiers.Supporting(w), func(tier results.Tier) bool { return e.version == 1 && tier == results.Scheduler })
	}
	for _, tier := range chosen {
		if pluginOnly && !tier.Info().PluginOnly {
			return nil, pos.Errorf("workers and scan are for the cycle tier only; give the %s tier an item of its own", tier)
		}
		if supporting := tiers.Supporting(w); !slices.Contains(supporting, tier) {
			return nil, pos.Errorf("the %s tier cannot represent %s: %s; use \"tier: %s\"", tier, w.Name(), tiers.Of(tier).Unsupported(w), supporting[0])
		}
	}
	return chosen, nil
}

// entries returns an entry for each of the item's sizes and cores.
func (it *item) entries(plugin string, w *workload.Workload, tier results.Tier) (all []Entry) {
	entry := Entry{Plugin: plugin, Tier: tier, Workers: it.workers.Value, Scan: it.scan.Value, Options: it.options[tier]}
	if w != nil {
		entry.Workload = w.Ref()
	}
	for _, arm := range it.arms {
		entry.Arms = append(entry.Arms, arm.Value)
	}
	for _, nodes := range orZero(it.nodes) {
		for _, cores := range it.coresIn(tier) {
			entry.Nodes = nodes.Value
			entry.Cores = cores
			all = append(all, entry)
		}
	}
	return all
}

// claim checks that the entry can be run, and that no other would have its benchmarks' names.
func (e *expander) claim(entry Entry, w *workload.Workload, pos yamlfile.Pos) error {
	c := results.Key{Plugin: entry.Plugin, Tier: entry.Tier, Nodes: entry.Nodes, Workers: entry.Workers, Scan: entry.Scan, Cores: entry.Cores}
	if w != nil {
		resized, err := w.Resized(apiobjects.Size{Nodes: entry.Nodes, WarmupPods: entry.Options.WarmupPods, Pods: entry.Options.Pods})
		if err != nil {
			return pos.Errorf("%w", err)
		}
		c.Workload = w.Name()
		c.Nodes = resized.Size().Nodes
	}
	line, taken := e.lines[c]
	switch {
	case taken:
		return pos.Errorf("line %d already has %s in the %s tier on the same workload and nodes; keep one", line, c.Plugin, c.Tier)
	case c.Nodes > 0 && c.Scan > c.Nodes:
		return pos.Errorf("scan is %d, but there are only %d nodes", c.Scan, c.Nodes)
	case len(e.lines) == maxEntries:
		return pos.Errorf("the suite passes the limit of %d comparisons", maxEntries)
	}
	e.lines[c] = pos.Line
	return nil
}
