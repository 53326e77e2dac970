package results

import (
	"fmt"
	"slices"
	"strings"
)

// origin tells apart benchmarks that go test gives the same name.
type origin struct {
	name  Name
	pkg   string
	procs int
}

// restoreNumbers undoes taking the end of "Copy/size-64" for GOMAXPROCS in one
// result, where another shows that it belongs to the name.
func restoreNumbers(results ...[]*Series) {
	for i, series := range results {
		here := map[origin]bool{}
		elsewhere := map[origin]bool{}
		for j, others := range results {
			for _, s := range others {
				here[s.origin] = here[s.origin] || i == j
				elsewhere[s.origin] = elsewhere[s.origin] || i != j
			}
		}
		for _, s := range series {
			whole := origin{Name(fmt.Sprintf("%s-%d", s.origin.name, s.origin.procs)), s.origin.pkg, 1}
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

// qualify names the series of one or more results so that no two in a result
// share a name. A name that one result has in several packages, or at several
// GOMAXPROCS, gets /pkg= or /gomaxprocs= in all.
func qualify(results ...[]*Series) {
	type inPackage struct {
		name Name
		pkg  string
	}
	manyPackages := map[Name]bool{}
	manyProcs := map[Name]bool{}
	// The arms of a benchmark must keep the same name but for arm=.
	benchmarkOf := func(s *Series) Name { return s.origin.name.without(armKey) }
	for _, series := range results {
		packages := map[Name]string{}
		procs := map[inPackage]int{}
		for _, s := range series {
			name := benchmarkOf(s)
			o := s.origin
			if pkg, seen := packages[name]; seen && pkg != o.pkg {
				manyPackages[name] = true
			}
			if n, seen := procs[inPackage{name, o.pkg}]; seen && n != o.procs {
				manyProcs[name] = true
			}
			packages[name] = o.pkg
			procs[inPackage{name, o.pkg}] = o.procs
		}
	}
	for _, s := range slices.Concat(results...) {
		name := s.origin.name
		if manyPackages[benchmarkOf(s)] {
			// A slash would start another part of the name.
			name += Name("/pkg=" + strings.ReplaceAll(s.origin.pkg, "/", ":"))
		}
		if manyProcs[benchmarkOf(s)] {
			name += Name(fmt.Sprintf("/gomaxprocs=%d", s.origin.procs))
		}
		if name != s.Name {
			s.Benchmark = ParseName(name)
		}
	}
}
