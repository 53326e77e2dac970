package sdk

import (
	"encoding/json"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

func TestSymbolsThatAreInUseStayEqualAndTheRestAreForgotten(t *testing.T) {
	kept := NewSymbol("kept")
	for i := range 20 * firstSweep {
		NewSymbol(strconv.Itoa(i))
		if i%(firstSweep/4) == 0 {
			runtime.GC()
		}
	}
	if NewSymbol("kept") != kept || NewSymbol("") == (Symbol{}) {
		t.Error("equal strings must give equal symbols, and no string the zero one")
	}
	if n := len(symbols.byText); n > 2*firstSweep {
		t.Errorf("the table still has %d strings", n)
	}
}

func TestRequirements(t *testing.T) {
	labels := NewLabelSet(map[string]string{"zone": "a", "cores": "8", "empty": ""})
	for _, tc := range []struct {
		Requirement
		matches, valid bool
	}{
		{NewRequirement("zone", OpIn, "b", "a"), true, true},
		{NewRequirement("none", OpIn, ""), false, true},
		{NewRequirement("empty", OpIn, ""), true, true},
		{NewRequirement("zone", OpIn), false, false},
		{NewRequirement("zone", OpNotIn, "a"), false, true},
		{NewRequirement("none", OpNotIn, ""), true, true},
		{NewRequirement("empty", OpExists), true, true},
		{NewRequirement("empty", OpDoesNotExist), false, true},
		{NewRequirement("cores", OpGt, "7"), true, true},
		{NewRequirement("cores", OpGt, "8"), false, true},
		{NewRequirement("cores", OpLt, "10"), true, true},
		{NewRequirement("zone", OpLt, "10"), false, true},
		{NewRequirement("cores", OpGt, "many"), false, false},
		{NewRequirement("cores", OpGt, "-5"), false, false},
		{NewRequirement("zone", OpNotIn, "b c"), false, false},
		{NewRequirement("cores", OpUnknown, "7"), false, false},
	} {
		if matches := (&Selector{[]Requirement{tc.Requirement}}).Matches(labels); matches != tc.matches || tc.Valid() != tc.valid {
			t.Errorf("%v: matches %t, valid %t", tc.Requirement, matches, tc.Valid())
		}
	}
}

func TestANodesNameMayBeLongerThanALabel(t *testing.T) {
	name := strings.Repeat("n", 100)
	term := NodeSelectorTerm{MatchFields: []Requirement{NewRequirement("metadata.name", OpIn, name)}}
	if !term.Matches(NewNode(NodeData{Name: name}, nil)) {
		t.Error("the term does not match the node that it names")
	}
}

func TestTotalRoundsUpOnlyOnceAndDoesNotOverflow(t *testing.T) {
	for milli, want := range map[int64]int64{1400: 3, 1500: 3, 1501: 4, math.MaxInt64: math.MaxInt64/1000 + 1} {
		one := ContainerResources{Amounts: ResourceList{{ResourceMemory, milli}}}
		if got := (&PodResources{Containers: []ContainerResources{one, one}}).Total(nil)[0].Value(); got != want {
			t.Errorf("twice %d thousandths gave %d, want %d", milli, got, want)
		}
	}
}

func TestSignNodeAffinityTellsPodsApart(t *testing.T) {
	on := []Requirement{{NewSymbol(`k"`), OpIn, []Symbol{NewSymbol("a")}}}
	requires := func(terms ...NodeSelectorTerm) PodData {
		return PodData{NodeAffinity: NodeAffinity{Required: &NodeSelector{terms}}}
	}
	prefers := func(weight int64) PodData {
		return PodData{NodeAffinity: NodeAffinity{Preferred: []PreferredNodeTerm{{weight, NodeSelectorTerm{MatchExpressions: on}}}}}
	}
	seen := map[string]bool{}
	for _, data := range []PodData{
		{}, {NodeSelector: map[string]string{"k": "a", "l": "b"}}, prefers(1), prefers(2), requires(),
		requires(NodeSelectorTerm{MatchExpressions: on}), requires(NodeSelectorTerm{MatchFields: on}),
		requires(NodeSelectorTerm{MatchExpressions: on}, NodeSelectorTerm{MatchExpressions: on}),
		requires(NodeSelectorTerm{MatchExpressions: append(on[:1:1], on...)}),
		requires(NodeSelectorTerm{MatchExpressions: []Requirement{{on[0].Key, OpNotIn, on[0].Values}}}),
	} {
		signed := SignNodeAffinity(NewPod(data, nil)).JSON
		if !json.Valid(signed) || seen[string(signed)] {
			t.Errorf("%s is not JSON, or is also another pod's", signed)
		}
		seen[string(signed)] = true
	}
}
