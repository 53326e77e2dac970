package history

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// withSteadyNames returns a copy of entries in which a benchmark has the same name in every run.
// A result adds /pkg= or /gomaxprocs= to a name only while another benchmark has that name too.
func withSteadyNames(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	var qualifier results.Qualifier
	// later has each series' figure in the next run that records its cores.
	later := map[Key]Figure{}
	for at := range slices.Backward(entries) {
		runs := slices.Clone(entries[at].Runs)
		for i := range slices.Backward(runs) {
			runs[i] = slices.Clone(runs[i])
			completeFormat1(runs[i], later)
			var origins []results.Origin
			for _, f := range runs[i] {
				origins = append(origins, f.origin())
			}
			qualifier.Add(slices.DeleteFunc(origins, func(o results.Origin) bool { return o.Procs == 0 }))
		}
		entries[at].Runs = runs
	}
	for _, e := range entries {
		for _, figures := range e.Runs {
			for i, f := range figures {
				if origin := f.origin(); origin.Procs != 0 {
					figures[i].Plain = origin.Name
					figures[i].Name = qualifier.Name(origin)
				}
			}
		}
	}
	return entries
}

// completeFormat1 gives the figures that record no package and no cores those of a later run, so that an upgrade starts no segment.
func completeFormat1(figures []Figure, later map[Key]Figure) {
	for i, f := range figures {
		if f.Cores != 0 {
			later[f.Key] = f
		} else if next, ok := later[f.Key]; ok {
			figures[i].Package = next.Package
			figures[i].Plain = next.Plain
			figures[i].Cores = next.Cores
		}
	}
}

// renamings warns where some benchmarks end, and others begin in the next run. Nothing tells whether they are the same.
func (h *History) renamings() (warnings []string) {
	type span struct{ first, last int }
	spans := map[results.Name]span{}
	var names []results.Name
	var measured []int
	for _, s := range h.Series {
		name := s.Row.Whole().Name
		known, seen := spans[name]
		if !seen {
			names = append(names, name)
			known = span{s.Points[0].At, s.Latest().At}
		}
		spans[name] = span{min(known.first, s.Points[0].At), max(known.last, s.Latest().At)}
		measured = append(measured, s.Points[0].At, s.Latest().At)
	}
	slices.Sort(measured)
	measured = slices.Compact(measured)
	for i := 1; i < len(measured); i++ {
		var ended, begun []string
		for _, name := range names {
			if spans[name].last == measured[i-1] {
				ended = append(ended, string(name))
			} else if spans[name].first == measured[i] {
				begun = append(begun, string(name))
			}
		}
		if len(ended) > 0 && len(begun) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s starts at %s, where %s has ended; if one was renamed, a change there is not seen",
				human.Names(begun), h.Commits[measured[i]].Short(), human.Names(ended)))
		}
	}
	return warnings
}
