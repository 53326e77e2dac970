package results

import (
	"fmt"
	"slices"
	"strings"
)

// Origin tells apart benchmarks that go test gives the same name.
type Origin struct {
	// Name lacks what [Qualifier] adds.
	Name Name
	// Package is "" if the file does not say.
	Package string
	// Procs is GOMAXPROCS.
	Procs int
}

// restoreNumbers undoes taking the end of "Copy/size-64" for GOMAXPROCS in one
// result, where another shows that it belongs to the name.
func restoreNumbers(results ...[]*Series) {
	for i, series := range results {
		here := map[Origin]bool{}
		elsewhere := map[Origin]bool{}
		for j, others := range results {
			for _, s := range others {
				here[s.origin] = here[s.origin] || i == j
				elsewhere[s.origin] = elsewhere[s.origin] || i != j
			}
		}
		for _, s := range series {
			whole := Origin{Name(fmt.Sprintf("%s-%d", s.origin.Name, s.origin.Procs)), s.origin.Package, 1}
			if !elsewhere[whole] || here[whole] || elsewhere[s.origin] {
				continue
			}
			s.origin = whole
			s.Hosts = slices.Clone(s.Hosts)
			for h := range s.Hosts {
				s.Hosts[h].GOMAXPROCS = 1
			}
		}
	}
}

// qualify names the series of one or more results so that no two in a result share a name.
func qualify(results ...[]*Series) {
	var q Qualifier
	for _, series := range results {
		origins := make([]Origin, len(series))
		for i, s := range series {
			origins[i] = s.origin
		}
		q.Add(origins)
	}
	for _, s := range slices.Concat(results...) {
		if name := q.Name(s.origin); name != s.Name {
			s.Benchmark = ParseName(name)
		}
	}
}

// Qualifier names the benchmarks of several results alike. A name that one result has in
// several packages, or at several GOMAXPROCS, gets /pkg= or /gomaxprocs= in all.
type Qualifier struct {
	// These are by the name without its arm, since the arms of a benchmark must keep the same name but for arm=.
	manyPackages, manyProcs map[Name]bool
}

// Add tells of one result's benchmarks.
func (q *Qualifier) Add(result []Origin) {
	if q.manyPackages == nil {
		q.manyPackages = map[Name]bool{}
		q.manyProcs = map[Name]bool{}
	}
	type inPackage struct {
		name Name
		pkg  string
	}
	packages := map[Name]string{}
	procs := map[inPackage]int{}
	for _, o := range result {
		name := o.Name.without(armKey)
		if pkg, seen := packages[name]; seen && pkg != o.Package {
			q.manyPackages[name] = true
		}
		if n, seen := procs[inPackage{name, o.Package}]; seen && n != o.Procs {
			q.manyProcs[name] = true
		}
		packages[name] = o.Package
		procs[inPackage{name, o.Package}] = o.Procs
	}
}

// Name returns a benchmark's name, once all results have been added.
func (q *Qualifier) Name(o Origin) Name {
	name := o.Name
	if len(q.manyPackages)+len(q.manyProcs) == 0 {
		return name
	}
	benchmark := name.without(armKey)
	if q.manyPackages[benchmark] {
		// A slash would start another part of the name.
		name += Name("/pkg=" + strings.ReplaceAll(o.Package, "/", ":"))
	}
	if q.manyProcs[benchmark] {
		name += Name(fmt.Sprintf("/gomaxprocs=%d", o.Procs))
	}
	return name
}
