package guestprof

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/google/pprof/profile"
	"github.com/ianlancetaylor/demangle"
)

// Profile returns what was recorded. Its sample types are calls, traced and
// time; see the package's documentation.
func (p *Profiler) Profile() *profile.Profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	cost := p.calibrator.cost()
	note := fmt.Sprintf("time is traced less the measured cost of tracing: %.0f ns for a call, %.1f ns for each frame under it, %.0f ns for a return",
		cost.ofCall, cost.perFrame, cost.ofReturn)
	if p.failure != nil {
		note = fmt.Sprintf("time may include the cost of tracing, which could not be measured: %v", p.failure)
	}
	b := builder{cost: cost, goNames: p.guests.goNames, locations: map[string]*profile.Location{}, Profile: &profile.Profile{
		SampleType: []*profile.ValueType{
			{Type: "calls", Unit: "count"},
			{Type: "traced", Unit: "nanoseconds"},
			{Type: "time", Unit: "nanoseconds"},
		},
		DefaultSampleType: "time",
		PeriodType:        &profile.ValueType{Type: "calls", Unit: "count"},
		Period:            1,
		DurationNanos:     int64(p.duration),
		Mapping:           []*profile.Mapping{{ID: 1, File: "guest", HasFunctions: true}},
		Comments:          []string{note},
	}}
	p.guests.mu.Lock()
	defer p.guests.mu.Unlock()
	b.addCallees(&p.guests.root, nil)
	return b.Profile
}

type builder struct {
	*profile.Profile
	cost      eventCost
	goNames   map[string]string
	locations map[string]*profile.Location
}

// addCallees adds a sample for each node under n, whose stack is given leaf first.
func (b *builder) addCallees(n *node, stack []*profile.Location) {
	byName := func(x, y *node) int { return cmp.Compare(x.function.name, y.function.name) }
	for _, callee := range slices.SortedFunc(maps.Values(n.children), byName) {
		locations := append([]*profile.Location{b.location(callee.function.name)}, stack...)
		own := max(0, math.Round(float64(callee.uninterrupted())-b.cost.of(callee)))
		b.Sample = append(b.Sample, &profile.Sample{Location: locations, Value: []int64{callee.calls, int64(callee.traced), int64(own)}})
		b.addCallees(callee, locations)
	}
}

func (b *builder) location(symbol string) *profile.Location {
	if l, ok := b.locations[symbol]; ok {
		return l
	}
	id := uint64(len(b.locations) + 1)
	f := &profile.Function{ID: id, Name: cmp.Or(b.goNames[symbol], demangle.Filter(symbol)), SystemName: symbol}
	l := &profile.Location{ID: id, Mapping: b.Mapping[0], Line: []profile.Line{{Function: f}}}
	b.Function = append(b.Function, f)
	b.Location = append(b.Location, l)
	b.locations[symbol] = l
	return l
}
