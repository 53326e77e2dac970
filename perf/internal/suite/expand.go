package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// expander turns a file's items into entries.
type expander struct {
	// dir is where relative paths start.
	dir       string
	workloads map[string]*workload.Workload
	// lines says where each comparison so far was asked for.
	lines map[comparison]int
}

// comparison is what tells one benchmark's name from another's.
type comparison struct {
	plugin, workload     string
	tier                 results.Tier
	nodes, workers, scan int
}

func newExpander(dir string) *expander {
	return &expander{dir: dir, workloads: map[string]*workload.Workload{}, lines: map[comparison]int{}}
}

// expand returns the entries of the item at node, which starts from defaults.
func (e *expander) expand(defaults item, node yamlfile.Node) ([]Entry, error) {
	it := defaults
	if err := node.Decode(&it); err != nil {
		return nil, err
	}
	if err := it.check(); err != nil {
		return nil, err
	}
	if len(it.Plugin) == 0 {
		return nil, node.Errorf("the comparison has no plugin; add one, such as \"plugin: NodeNumber\"")
	}
	var entries []Entry
	for _, ref := range orZero(it.Workload) {
		w, err := e.load(ref)
		if err != nil {
			return nil, err
		}
		tiers, err := it.tiers(w, node.Pos)
		if err != nil {
			return nil, err
		}
		for _, plugin := range it.Plugin {
			for _, tier := range tiers {
				for _, nodes := range orZero(it.Nodes) {
					entry := it.entry(plugin.Value, w, tier, nodes.Value)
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
func (it *item) tiers(w *workload.Workload, pos yamlfile.Pos) ([]results.Tier, error) {
	var tiers []results.Tier
	for _, tier := range it.Tier {
		tiers = append(tiers, results.Tier(tier.Value))
	}
	cycleOnly := it.Workers.Value > 0 || it.Scan.Value > 0
	obstacle := ""
	if w != nil {
		obstacle = w.Needs().BeyondPlugin()
	}
	switch {
	case len(tiers) > 0:
	case cycleOnly:
		tiers = []results.Tier{results.Cycle}
	case obstacle != "":
		tiers = []results.Tier{results.Cluster}
	default:
		tiers = []results.Tier{results.Cycle, results.Cluster}
	}
	if cycleOnly && slices.Contains(tiers, results.Cluster) {
		return nil, pos.Errorf("workers and scan are for the cycle tier only; give the cluster tier an item of its own")
	}
	if obstacle != "" && slices.Contains(tiers, results.Cycle) {
		return nil, pos.Errorf("the cycle tier cannot represent %s: %s; use \"tier: cluster\"", w.Name(), obstacle)
	}
	return tiers, nil
}

func (it *item) entry(plugin string, w *workload.Workload, tier results.Tier, nodes int) Entry {
	entry := Entry{
		Plugin: plugin, Tier: tier, Nodes: nodes,
		Rounds: it.Rounds.in(tier), Pods: it.Pods.in(tier), WarmupPods: it.WarmupPods.in(tier),
	}
	if w != nil {
		entry.Workload = w.Ref()
	}
	if tier == results.Cycle {
		entry.Workers, entry.Scan, entry.SampleTime = it.Workers.Value, it.Scan.Value, it.SampleTime.Value
	}
	for _, arm := range it.Arms {
		entry.Arms = append(entry.Arms, arm.Value)
	}
	return entry
}

// claim checks that the entry can be run, and that no other would have its benchmarks' names.
func (e *expander) claim(entry Entry, w *workload.Workload, pos yamlfile.Pos) error {
	c := comparison{entry.Plugin, "", entry.Tier, entry.Nodes, entry.Workers, entry.Scan}
	if w != nil {
		resized, err := w.Resized(workload.Size{Nodes: entry.Nodes, WarmupPods: entry.WarmupPods, Pods: entry.Pods})
		if err != nil {
			return pos.Errorf("%w", err)
		}
		c.workload, c.nodes = w.Name(), resized.Size().Nodes
	}
	line, taken := e.lines[c]
	switch {
	case taken:
		return pos.Errorf("line %d already has %s in the %s tier on the same workload and nodes; keep one", line, c.plugin, c.tier)
	case c.nodes > 0 && c.scan > c.nodes:
		return pos.Errorf("scan is %d, but there are only %d nodes", c.scan, c.nodes)
	case len(e.lines) == maxEntries:
		return pos.Errorf("the suite passes the limit of %d comparisons", maxEntries)
	}
	e.lines[c] = pos.Line
	return nil
}
