package plan

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/suite"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

var homeWorkloads = map[string]string{
	"NodeUnschedulable": "cordoned", "ImageLocality": "images", "NodeResourcesFit": "tight",
	"NodeAffinity": "affinity", "TaintToleration": "tainted", "PodTopologySpread": "topology",
	"InterPodAffinity": "podaffinity", "VolumeZone": "volumes", "PrioritySort": "priorities",
	"ExampleGang": "gangs", "ExamplePreemption": "preemption",
}

// HomeWorkload is the workload that makes a plugin work.
func HomeWorkload(plugin string) string { return cmp.Or(homeWorkloads[plugin], "basic") }

// homebound are the plugins that cannot start without a custom resource of their home workload.
var homebound = []string{"ExampleGang"}

// WorkloadsToVerify returns the built-in workloads on which all the plugins, or sums of plugins, can start.
func WorkloadsToVerify(plugins []string) []string {
	for _, sum := range plugins {
		for _, plugin := range (results.Comparison{Plugin: sum}).Plugins() {
			if slices.Contains(homebound, plugin) {
				return []string{HomeWorkload(plugin)}
			}
		}
	}
	return workload.Names()
}

// selectEntries narrows a suite to the request. A tier, plugin, workload, size or
// number of cores that the suite does not list is modelled on the nearest entry that it does.
func selectEntries(entries []suite.Entry, r request.Request) []suite.Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		entries[i].Workload = cmp.Or(e.Workload, HomeWorkload(e.Plugin))
	}
	entries = choose(entries, r.Tiers,
		func(e suite.Entry) results.Tier { return e.Tier },
		func(suite.Entry) family { return family{} },
		func(models []suite.Entry, tier results.Tier) []suite.Entry {
			for i := range models {
				models[i].Tier = tier
				models[i].Options.Rounds = 0
				models[i].Options.SampleTime = 0
			}
			return models
		})
	entries = choose(entries, r.Plugins,
		func(e suite.Entry) string { return e.Plugin },
		func(e suite.Entry) family { return family{tier: e.Tier, cores: e.Cores} },
		func(models []suite.Entry, plugin string) []suite.Entry {
			e := typical(models)
			if !isBuiltIn(e.Workload) {
				e.Nodes = 0
				e.Options.Pods = 0
				e.Options.WarmupPods = 0
			}
			e.Plugin = plugin
			e.Workload = HomeWorkload(plugin)
			e.Arms = nil
			e.Workers = 0
			e.Scan = 0
			e.Options.GuestArgs = nil
			return []suite.Entry{e}
		})
	entries = choose(entries, r.Workloads,
		func(e suite.Entry) string { return e.Workload },
		func(e suite.Entry) family { return family{tier: e.Tier, plugin: e.Plugin, cores: e.Cores} },
		func(models []suite.Entry, ref string) []suite.Entry {
			e := typical(models)
			// A user's case runs at its own size.
			if !isBuiltIn(ref) || !isBuiltIn(e.Workload) {
				e.Nodes = 0
				e.Options.Pods = 0
				e.Options.WarmupPods = 0
			}
			e.Workload = ref
			return []suite.Entry{e}
		})
	entries = choose(entries, r.Nodes,
		func(e suite.Entry) int { return e.Nodes },
		func(e suite.Entry) family {
			return family{tier: e.Tier, plugin: e.Plugin, workload: e.Workload, workers: e.Workers, scan: e.Scan, cores: e.Cores}
		},
		func(models []suite.Entry, nodes int) []suite.Entry {
			e := typical(models)
			e.Nodes = nodes
			return []suite.Entry{e}
		})
	return chooseCores(entries, r.Cores)
}

// chooseCores is [choose] for the cores. It leaves the entries of the other tiers as they are.
func chooseCores(entries []suite.Entry, wanted []results.Cores) []suite.Entry {
	if len(wanted) == 0 {
		return entries
	}
	var pinned, others []suite.Entry
	for _, e := range entries {
		if e.Tier.Info().Pinned {
			pinned = append(pinned, e)
		} else {
			others = append(others, e)
		}
	}
	return append(others, choose(pinned, wanted,
		func(e suite.Entry) results.Cores { return e.Cores },
		func(e suite.Entry) family {
			return family{tier: e.Tier, plugin: e.Plugin, workload: e.Workload, nodes: e.Nodes}
		},
		func(models []suite.Entry, cores results.Cores) []suite.Entry {
			e := models[0]
			e.Cores = cores
			return []suite.Entry{e}
		})...)
}

func isBuiltIn(ref string) bool { return slices.Contains(workload.Names(), ref) }

// typical picks the entry to copy: the first of the size that most of them have.
func typical(models []suite.Entry) suite.Entry {
	count := map[int]int{}
	for _, e := range models {
		count[e.Nodes]++
	}
	return slices.MaxFunc(models, func(a, b suite.Entry) int { return cmp.Compare(count[a.Nodes], count[b.Nodes]) })
}

// family is what a group of entries has in common.
type family struct {
	tier             results.Tier
	plugin, workload string
	workers, scan    int
	nodes            int
	cores            results.Cores
}

// choose keeps the entries whose value is among the wanted ones, if any are
// wanted. For each value that a family lacks, model makes entries from copies
// of the family's.
func choose[V comparable](entries []suite.Entry, wanted []V, value func(suite.Entry) V,
	familyOf func(suite.Entry) family, model func([]suite.Entry, V) []suite.Entry,
) []suite.Entry {
	if len(wanted) == 0 {
		return entries
	}
	var order []family
	members := map[family][]suite.Entry{}
	for _, e := range entries {
		f := familyOf(e)
		if members[f] == nil {
			order = append(order, f)
		}
		members[f] = append(members[f], e)
	}
	var chosen []suite.Entry
	for _, f := range order {
		for i, v := range wanted {
			if slices.Contains(wanted[:i], v) {
				continue
			}
			matches := slices.DeleteFunc(slices.Clone(members[f]), func(e suite.Entry) bool { return value(e) != v })
			if len(matches) == 0 {
				matches = model(slices.Clone(members[f]), v)
				for j := range matches {
					matches[j].Where = ""
				}
			}
			chosen = append(chosen, matches...)
		}
	}
	return chosen
}
