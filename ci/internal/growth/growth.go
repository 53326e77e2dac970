// Package growth finds the functions that cost more in one pprof profile than
// in another. Package ci calls it to explain a regression.
package growth

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/perf/results"
)

// Site is a function as called by another.
type Site struct {
	// Caller is empty for the outermost function.
	Function, Caller string
}

// Costs gives each site's cost per pod, in nanoseconds or in bytes.
type Costs map[Site]float64

// sampleTypes name the values that count in each kind of profile.
var sampleTypes = map[results.ProfileKind]string{results.CPUProfile: "cpu", results.AllocsProfile: "alloc_space", results.GuestProfile: "time"}

// Read reads one of a folder's profiles.
func Read(f *results.Folder, ref results.Profile) (Costs, error) {
	path, err := f.Path(ref.File)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := profile.ParseData(data)
	index := 0
	if err == nil {
		index, err = p.SampleIndexByName(sampleTypes[ref.Kind])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.File, err)
	}
	costs := Costs{}
	for _, sample := range p.Sample {
		costs[siteOf(sample)] += float64(sample.Value[index]) / float64(max(ref.Pods, 1))
	}
	return costs, nil
}

// siteOf charges a stack to its innermost function outside Go's standard
// library, since that is one which a change can have touched.
func siteOf(sample *profile.Sample) Site {
	var names []string // innermost first
	for _, location := range sample.Location {
		for _, line := range location.Line {
			if line.Function != nil {
				names = append(names, line.Function.Name)
			}
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !isStandard(name) }); i >= 0 {
		return Site{names[i], append(names, "")[i+1]}
	}
	return Site{Function: cmp.Or(append(names, "(no symbol)")...)}
}

// isStandard goes by the go command's rule: an import path of the standard library has no dot in its first element.
func isStandard(function string) bool {
	function, _, _ = strings.Cut(function, "[")
	if first, _, nested := strings.Cut(function, "/"); nested {
		return !strings.Contains(first, ".")
	}
	return !strings.HasPrefix(function, "main.")
}

// Total is the cost of all sites.
func (c Costs) Total() (total float64) {
	for _, cost := range c {
		total += cost
	}
	return total
}

// Grown lists the sites that grew by more than a fraction of the head's total, the one that grew most first.
func Grown(base, head Costs, fraction float64) (sites []Site) {
	least := fraction * head.Total()
	for site, cost := range head {
		if cost-base[site] > least {
			sites = append(sites, site)
		}
	}
	slices.SortFunc(sites, func(a, b Site) int {
		return cmp.Or(cmp.Compare(head[b]-base[b], head[a]-base[a]), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Caller, b.Caller))
	})
	return sites
}
