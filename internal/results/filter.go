package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchproc"
	"golang.org/x/perf/benchunit"
)

// Filter selects rows, in the language of benchstat's -filter. Policies and acceptances have them.
type Filter struct {
	text     string
	compiled *benchproc.Filter
}

// ParseFilter compiles a filter such as ".name:Cycle /arm:wasm .unit:ns/op".
func ParseFilter(text string) (*Filter, error) {
	compiled, err := benchproc.NewFilter(text)
	if err != nil {
		// The rest of benchproc's message draws the expression on further lines.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("%s; write key:value terms, such as .name:Cycle /arm:wasm .unit:ns/op", cause)
	}
	return &Filter{text, compiled}, nil
}

// Matches reports whether the filter selects a row of a Go package, which may be "".
func (f *Filter) Matches(row Row, pkg string) bool { return f.matches(row.Name, row.Unit, pkg) }

func (f *Filter) matches(name Name, unit, pkg string) bool {
	_, tidy := benchunit.Tidy(1, unit)
	line := &benchfmt.Result{Name: benchfmt.Name(name), Values: []benchfmt.Value{{Unit: tidy, OrigUnit: unit}}}
	line.SetConfig("pkg", pkg)
	match, _ := f.compiled.Match(line)
	return match.All()
}

// Mentions reports whether a key, such as ".unit", or a value is written anywhere in the filter.
func (f *Filter) Mentions(word string) bool { return strings.Contains(f.text, word) }

// Field is a part of a row that a filter can ask about.
type Field int

// The fields.
const (
	UnitField Field = iota + 1
	TierField
	PointField
	WorkloadField
)

// DependsOn reports whether a filter that selects a row does so for the value of one field, and
// not whatever that is. Only policies of format 1 ask this, and the answer is part of their meaning.
func (f *Filter) DependsOn(field Field, row Row, pkg string) bool {
	// benchproc does not show a filter's terms, so it is asked about a value that nothing has.
	const unused = "other"
	name := row.Name
	unit := row.Unit
	switch field {
	case UnitField:
		unit = unused
	case TierField:
		name = joinName(unused, name.parts())
	case PointField:
		name = name.with(pointKey, unused)
	case WorkloadField:
		name = name.with(workloadKey, unused)
	}
	return !f.matches(name, unit, pkg)
}

// FilterTerms lists, sorted, the simple terms that select any of some series.
func FilterTerms(series []*Series) []string {
	terms := map[string]bool{}
	for _, s := range series {
		terms[".name:"+s.Function] = true
		terms[".unit:"+s.Unit] = true
		terms["pkg:"+s.Package()] = true
		for _, part := range s.Name.parts() {
			if key, value, ok := strings.Cut(part, "="); ok {
				terms["/"+key+":"+value] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(terms))
}
