package results

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/results/internal/benchtext"
	"github.com/schedbench/schedbench/internal/textfile"
)

// Stdin is the path that [Open] takes for standard input.
const Stdin = "-"

// maxHosts bounds the lists of hosts, which keeps searching them cheap.
const maxHosts = 16

// benchmark is the lines of one origin.
type benchmark struct {
	origin Origin
	Benchmark
	// damaged counts the rounds that lost any value.
	firstLine, rounds, damaged int
	units                      map[string]*Series
	// impossible has the units in which some value was no measurement.
	impossible map[string]bool
}

// benchmarkFile is what a file of benchmark output holds.
type benchmarkFile struct {
	benchtext.Findings
	benchmarks []*benchmark
	series     []*Series
	// names are as written, with any "-2" of GOMAXPROCS.
	names map[string]bool
	// mixesMethods is set if some series has samples of two methods.
	mixesMethods bool
}

// fileName is what messages call a path.
func fileName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func readText(path string) ([]byte, error) {
	if path == Stdin {
		return textfile.ReadFrom(os.Stdin, fileName(path), MaxFileSize)
	}
	return textfile.Read(path, MaxFileSize)
}

// readFile returns the series of a benchmark file, and adds its faults to r.
func (r *Result) readFile(path string) ([]*Series, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	file := fileName(path)
	f := scan(file, string(text), nil)
	// Only the whole file shows that a number at the end of a name is not GOMAXPROCS.
	if own := benchtext.OwnNumbers(f.names); len(own) > 0 {
		f = scan(file, string(text), own)
	}

	if f.mixesMethods {
		return nil, fmt.Errorf("%s joins runs that different versions of schedbench's method measured, so its samples are not alike; keep one version's runs in it", file)
	}

	type unitInTier struct {
		unit string
		tier Tier
	}
	// Looking a foreign unit up is slow, and a file may have a million rows.
	known := map[unitInTier]*Metric{}
	for _, s := range f.series {
		key := unitInTier{s.Unit, s.Comparison.Tier}
		if known[key] == nil {
			known[key] = new(MetricOf(s.Row))
		}
		s.setMetric(known[key])
		if better := f.Units.Get(s.Unit, "better"); better != nil {
			s.HigherIsBetter = better.Value == "higher"
			s.DirectionAssumed = false
			s.directed = true
		}
		assume := f.Units.Get(s.Unit, "assume")
		s.Exact = s.Exact || assume != nil && assume.Value == "exact"
	}
	for _, b := range f.benchmarks {
		r.Unread = append(r.Unread, b.unread(file)...)
	}
	r.Warnings = append(r.Warnings, f.Warnings...)
	r.Failures = append(r.Failures, f.Failures...)
	if len(r.Folders) == 0 { // A folder's run.json says whether it is whole.
		r.endings = f.Endings
		if r.endings.Header && r.endings.Any {
			r.failIfCutOff("the other runs in the file do")
		}
	}
	return f.series, nil
}

// scan collects a text's results. The names in ownNumbers have no GOMAXPROCS at their end.
func scan(file, text string, ownNumbers map[string]bool) *benchmarkFile {
	f := &benchmarkFile{names: map[string]bool{}}
	index := map[Origin]*benchmark{}
	f.Findings = benchtext.Scan(file, text, func(line benchtext.Line) {
		f.names[line.Name] = true
		name, procs := benchtext.CutProcs(line.Name)
		if procs == 0 || ownNumbers[line.Name] {
			name = line.Name
			procs = 1
		}
		o := Origin{Name(name), line.Config.Package, procs}
		b := index[o]
		if b == nil {
			// The clones let go of the file's text.
			o.Name = Name(strings.Clone(name))
			o.Package = strings.Clone(o.Package)
			b = &benchmark{origin: o, Benchmark: ParseName(o.Name), firstLine: line.Number, units: map[string]*Series{}, impossible: map[string]bool{}}
			index[o] = b
			f.benchmarks = append(f.benchmarks, b)
		}
		f.add(b, line)
	})
	for _, b := range f.benchmarks {
		for _, s := range b.units {
			s.Lost += b.damaged
		}
	}
	return f
}

func (f *benchmarkFile) add(b *benchmark, line benchtext.Line) {
	host := Host{CPU: line.Config.CPU, OS: line.Config.OS, Arch: line.Config.Arch, GOMAXPROCS: b.origin.Procs}
	method := methodOf(line.Config)
	for _, v := range line.Values {
		s := b.units[v.Unit]
		if s == nil {
			s = &Series{Row: Row{b.Benchmark, v.Unit}, Method: method, origin: b.origin}
			b.units[v.Unit] = s
			f.series = append(f.series, s)
		}
		f.mixesMethods = f.mixesMethods || method.Differs(s.Method)
		if n := len(s.rounds); n > 0 && s.rounds[n-1] == b.rounds {
			continue // A unit that a line gives twice is still one sample.
		}
		s.add(b.rounds, v.Value, line.Iterations, host)
		if line.Damaged {
			s.Lost-- // This unit survived; scan adds all damaged rounds.
		}
	}
	for _, unit := range line.Impossible {
		b.impossible[unit] = true
	}
	if line.Damaged {
		b.damaged++
	}
	b.rounds++
}

// unread names the benchmark if it has no value at all, and else each unit that has none.
func (b *benchmark) unread(file string) (names []string) {
	name := func() string { return fmt.Sprintf("%s:%d: Benchmark%s", file, b.firstLine, b.origin.Name) }
	if len(b.units) == 0 {
		return []string{name()}
	}
	for unit := range b.impossible {
		if b.units[unit] == nil {
			names = append(names, name()+" in "+unit)
		}
	}
	slices.Sort(names)
	return names
}

// failIfCutOff makes a failure of a run without an ending, given evidence that it should have one.
func (r *Result) failIfCutOff(evidence string) {
	if r.endings.Missing > 0 {
		r.Failures = append(slices.Clip(r.Failures), fmt.Sprintf("%s:%d: the run was cut off: it does not end with PASS or ok, as %s; measure it again",
			fileName(r.Path), r.endings.Missing, evidence))
		r.endings.Missing = 0
	}
}

func (s *Series) add(round int, value float64, iterations int, host Host) {
	s.rounds = append(s.rounds, round)
	s.Values = append(s.Values, value)
	s.Iterations = append(s.Iterations, iterations)
	if len(s.Hosts) < maxHosts && !slices.Contains(s.Hosts, host) {
		s.Hosts = append(s.Hosts, host)
	}
}
