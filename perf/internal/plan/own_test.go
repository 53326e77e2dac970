package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

// fork has plugins without factories, which planning must never call.
var fork = arm.Catalog{Added: []arm.Native{{Name: "A"}, {Name: "B"}, {Name: "TunedA", Twin: "A"}}}

// partsOf describes each arm of a comparison by the kind and the file of its parts.
func partsOf(c Comparison, files map[string]string) (arms []string) {
	for _, spec := range c.Specs {
		text := spec.Name + ":"
		for _, part := range spec.Parts {
			text += " " + string(part.Kind)
			if part.Kind == arm.Wasm {
				text += files[part.Guest.File]
			}
		}
		arms = append(arms, text)
	}
	return arms
}

func TestSeveralPluginsHaveAGuestEach(t *testing.T) {
	a := file(t, "a.wasm", "")
	b := file(t, "b.wasm", "")
	files := map[string]string{a: "(a)", b: "(b)"}
	guests := func(first, second string) []request.Guest {
		return []request.Guest{{Plugin: first, Arm: "wasm", File: a}, {Plugin: second, Arm: "wasm", File: b}}
	}
	suite := file(t, "s.yaml", "- {plugin: [A, B, B+A], tier: cluster, arms: [native, wasm]}\n")
	for want, r := range map[string]request.Request{
		"[native: compiled compiled wasm: wasm(a) wasm(b)]": {Plugins: []string{"A+B"}, Guests: guests("A", "B")},
		"[native: compiled compiled wasm: wasm(b) wasm(a)]": {Suite: suite, Guests: guests("A", "B")},
		"[native: compiled compiled wasm: wasm wasm(a)]":    {Plugins: []string{"NodeNumber+A"}, Guests: guests("A", "")[:1]},
		// Without a native arm for one of them, the reference and its control leave out both.
		"[none: absent absent wasm: wasm(a) wasm(b) control: absent absent]": {Plugins: []string{"A+Mine"}, Guests: guests("A", "Mine"), Arms: []string{"control"}},
	} {
		r.Tiers = cluster
		p, err := New(r, fork)
		if err != nil {
			t.Errorf("%s: %v", want, err)
		} else if got := fmt.Sprint(partsOf(p.Comparisons[len(p.Comparisons)-1], files)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoGuestIsLeftOutInSilence(t *testing.T) {
	guest := func(plugin string) []request.Guest {
		return []request.Guest{{Plugin: plugin, Arm: "wasm", File: file(t, "g.wasm", "")}}
	}
	sum := []string{"A+B"}
	for want, r := range map[string]request.Request{
		"A+B has no arm wasm, since B has none; give it one as --guest B:wasm=FILE": {Plugins: sum, Guests: guest("A"), Arms: []string{"native"}},
		"A+B has no arm TunedA, since B has none":                                   {Plugins: sum},
		"as in --guest PLUGIN:wasm=FILE":                                            {Plugins: sum, Guests: guest("")},
		"--guest C:wasm: that plugin is not measured, only A and B":                 {Plugins: sum, Guests: guest("C")},
		`names the arm "wasm" twice`:                                                {Plugins: sum, Guests: slices.Concat(guest("A"), guest("A"))},
		"no comparison would run the guest tinygo of B": {
			Plugins: sum,
			Guests:  slices.Concat(guest("A"), guest("B"), []request.Guest{{Plugin: "B", Arm: "tinygo", File: file(t, "g.wasm", "")}}),
		},
		"that arm; `schedbench list` shows which do; " + HowToAddNative: {Plugins: []string{"Mine"}, Guests: guest(""), Arms: []string{"native"}},
	} {
		if _, err := New(r, fork); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestAnArgumentCanBeForOnePluginsGuest(t *testing.T) {
	wasm := file(t, "g.wasm", "")
	p, err := New(request.Request{
		Tiers: cycle, Plugins: []string{"A+B"},
		Guests:    []request.Guest{{Plugin: "A", Arm: "wasm", File: wasm}, {Plugin: "B", Arm: "wasm", File: wasm}},
		GuestArgs: []request.GuestArg{{Plugin: "B", Arm: "wasm", Key: "args", Value: "a.v1.b,c"}, {Key: "args", Value: "all"}},
	}, fork)
	if err != nil {
		t.Fatal(err)
	}
	parts := p.Comparisons[0].Specs[1].Parts
	if got := fmt.Sprint(parts[0].Guest.Args.Args, parts[1].Guest.Args.Args); got != "[all] [a.v1.b c]" {
		t.Errorf("the guests got %s", got)
	}
}

func TestTraitsDecideWhetherArmsShareACluster(t *testing.T) {
	// B runs beside the measured A in every arm.
	config := file(t, "c.yaml", "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles: [{plugins: {multiPoint: {enabled: [{name: B}]}}}]")
	for _, c := range []struct {
		traits map[string]arm.Traits
		want   results.Pairing
	}{
		{map[string]arm.Traits{"A": {}, "B": {}}, results.ProfilePerArm},
		{map[string]arm.Traits{"A": {CanSort: true}, "B": {}}, results.ClusterPerArm},
		{map[string]arm.Traits{"A": {MayWait: true}, "B": {}}, results.ClusterPerArm},
		{map[string]arm.Traits{"A": {}, "B": {MayWait: true}}, results.ClusterPerArm},
		{map[string]arm.Traits{"B": {}}, results.ClusterPerArm},
	} {
		p, err := New(request.Request{Tiers: cluster, Plugins: []string{"A"}, Arms: []string{"native", "none"}, SchedulerConfig: config}, fork)
		if err == nil {
			err = p.Complete(c.traits)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Comparisons[0].Pairing; got != c.want {
			t.Errorf("%+v gives %s", c.traits, got)
		}
	}
}

func TestTwoQueueSortsAreRefused(t *testing.T) {
	p, err := New(request.Request{Tiers: cluster, Plugins: []string{"A+B"}, Arms: []string{"native"}}, fork)
	if err != nil {
		t.Fatal(err)
	}
	err = p.Complete(map[string]arm.Traits{"A": {CanSort: true}, "B": {CanSort: true}})
	if !strings.Contains(fmt.Sprint(err), "A and B would each sort the queue") {
		t.Errorf("got the error %v", err)
	}
}
