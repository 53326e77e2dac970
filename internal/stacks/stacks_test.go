package stacks

import (
	"slices"
	"strings"
	"testing"
)

var recursive = &Profile{stacks: []stack{
	{frames: []string{"walk", "walk", "main"}, cost: 6},
	{frames: []string{"leaf", "walk", "main"}, cost: 3},
	{frames: []string{"rare", "main"}, cost: 1},
}}

func TestTopCountsARecursiveStackOnce(t *testing.T) {
	if got, want := recursive.Top(2), []Site{{"walk", 6, 9, 0}, {"leaf", 3, 3, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTreeHasEveryFrame(t *testing.T) {
	want := []Frame{{"", 0, 0}, {"main", 1, 0}, {"walk", 2, 0}, {"walk", 3, 6}, {"leaf", 3, 3}, {"rare", 2, 1}}
	if got := recursive.Tree(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSplitName(t *testing.T) {
	for function, want := range map[string]string{
		"k8s.io/api/core/v1.(*Pod).DeepCopy": "v1.(*Pod).DeepCopy",
		"a/b.Map[k8s.io/api/core/v1.Pod]":    "b.Map[k8s.io/api/core/v1.Pod]",
		"a/b.(*Set[go.shape.[]int]).Add":     "b.(*Set[…]).Add",
		"runtime.mallocgc":                   "runtime.mallocgc",
	} {
		if folders, short := SplitName(function); short != want || !strings.HasPrefix(function, folders+short[:2]) {
			t.Errorf("%s splits into %q and %q, want %q last", function, folders, short, want)
		}
	}
}

func TestDropSharedCallers(t *testing.T) {
	for name, test := range map[string]struct{ stored, want string }{
		"two arms":                      {"a score loop runtime.main|b filter loop runtime.main", "a score|b filter"},
		"another goroutine":             {"a loop runtime.main|b loop runtime.main|c worker", "a|b|c worker"},
		"a stack too deep to be stored": {"a loop run runtime.main|b loop run runtime.main|c d loop run", "a|b|c d"},
		"a caller with its own cost":    {"a loop run runtime.main|loop run runtime.main", "a loop|loop"},
		"already cut":                   {"a score|b score", "a score|b score"},
	} {
		var profiles []*Profile
		for frames := range strings.SplitSeq(test.stored, "|") {
			profiles = append(profiles, &Profile{stacks: []stack{{frames: strings.Fields(frames)}}})
		}
		dropSharedCallers(profiles)
		var got []string
		for _, p := range profiles {
			got = append(got, strings.Join(p.stacks[0].frames, " "))
		}
		if strings.Join(got, "|") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
