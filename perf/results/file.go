package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/textfile"
	"github.com/schedbench/schedbench/perf/results/internal/benchtext"
)

// maxHosts bounds the lists of hosts, which keeps searching them cheap.
const maxHosts = 16

// origin tells apart benchmarks that go test gives the same name.
type origin struct {
	name  Name
	pkg   string
	procs int
}

// benchmark is the lines of one origin.
type benchmark struct {
	origin
	firstLine, rounds int
	units             map[string]*Series
}

// readFile returns the series of a benchmark file, and adds its faults to r.
func (r *Result) readFile(file string) ([]*Series, error) {
	text, err := textfile.Read(file, MaxFileSize)
	if err != nil {
		return nil, err
	}
	var (
		series     []*Series
		benchmarks []*benchmark
		index      = map[origin]*benchmark{}
	)
	found := benchtext.Scan(file, string(text), func(line benchtext.Line) {
		name, procs := benchtext.CutProcs(line.Name)
		// go test leaves "-1" out.
		o := origin{Name(name), line.Config.Package, max(procs, 1)}
		b := index[o]
		if b == nil {
			o.name, o.pkg = Name(strings.Clone(name)), strings.Clone(o.pkg)
			b = &benchmark{origin: o, firstLine: line.Number, units: map[string]*Series{}}
			index[o], benchmarks = b, append(benchmarks, b)
		}
		host := Host{CPU: line.Config.CPU, OS: line.Config.OS, Arch: line.Config.Arch, GOMAXPROCS: o.procs}
		for _, v := range line.Values {
			s := b.units[v.Unit]
			if s == nil {
				s = &Series{Name: b.name, Unit: v.Unit, origin: b.origin}
				b.units[v.Unit], series = s, append(series, s)
			}
			s.add(b.rounds, v.Value, line.Iterations, host)
		}
		b.rounds++
	})

	for _, s := range series {
		s.HigherIsBetter = strings.HasSuffix(s.Unit, "/s")
		if better := found.Units.Get(s.Unit, "better"); better != nil {
			s.HigherIsBetter, s.directed = better.Value == "higher", true
		}
		assume := found.Units.Get(s.Unit, "assume")
		s.Exact = assume != nil && assume.Value == "exact"
	}
	for _, b := range benchmarks {
		if len(b.units) == 0 {
			r.Unread = append(r.Unread, fmt.Sprintf("%s:%d: Benchmark%s", file, b.firstLine, b.name))
		}
	}
	r.Warnings = append(r.Warnings, found.Warnings...)
	r.Failures = append(r.Failures, found.Failures...)
	return series, nil
}

func (s *Series) add(round int, value float64, iterations int, host Host) {
	if n := len(s.rounds); n > 0 && s.rounds[n-1] == round {
		return // a unit that a line gives twice is still one sample
	}
	s.rounds = append(s.rounds, round)
	s.Values = append(s.Values, value)
	s.Iterations = append(s.Iterations, iterations)
	if len(s.Hosts) < maxHosts && !slices.Contains(s.Hosts, host) {
		s.Hosts = append(s.Hosts, host)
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
	manyPackages, manyProcs := map[Name]bool{}, map[Name]bool{}
	// The arms of a benchmark must keep the same name but for arm=.
	benchmarkOf := func(s *Series) Name { return cmp.Or(s.origin.name, s.Name).Without("arm") }
	for _, series := range results {
		packages, procs := map[Name]string{}, map[inPackage]int{}
		for _, s := range series {
			name, o := benchmarkOf(s), s.origin
			if pkg, seen := packages[name]; seen && pkg != o.pkg {
				manyPackages[name] = true
			}
			if n, seen := procs[inPackage{name, o.pkg}]; seen && n != o.procs {
				manyProcs[name] = true
			}
			packages[name], procs[inPackage{name, o.pkg}] = o.pkg, o.procs
		}
	}
	for _, s := range slices.Concat(results...) {
		name := benchmarkOf(s)
		s.Name = cmp.Or(s.origin.name, s.Name)
		if manyPackages[name] {
			// A slash would start another part of the name.
			s.Name += Name("/pkg=" + strings.ReplaceAll(s.origin.pkg, "/", ":"))
		}
		if manyProcs[name] {
			s.Name += Name(fmt.Sprintf("/gomaxprocs=%d", s.origin.procs))
		}
	}
}
