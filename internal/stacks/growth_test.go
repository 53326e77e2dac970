package stacks

import (
	"slices"
	"testing"
)

func TestIsStandard(t *testing.T) {
	for function, want := range map[string]bool{
		"time.Since": true, "internal/runtime/maps.(*Map).grow": true, "slices.Sort[go.shape.[]example.com/a.T]": true, "memeqbody": true,
		"main.(*guest).Filter": false, "example.com/a/b.F": false, "k8s.io/api/core/v1.(*Pod).Unmarshal": false,
	} {
		if isStandard(function) != want {
			t.Errorf("%s: want %v", function, want)
		}
	}
}

func TestGrown(t *testing.T) {
	profileOf := func(costs map[string]float64) *Profile {
		p := &Profile{}
		for name, cost := range costs {
			p.add(stack{frames: []string{"time.Since", "main." + name, "main.main"}, cost: cost})
		}
		return p
	}
	base := profileOf(map[string]float64{"same": 500, "noise": 100, "doubled": 100, "gone": 900})
	head := profileOf(map[string]float64{"same": 500, "noise": 110, "doubled": 200, "new": 190})
	want := []Growth{{Call{"main.new", "main.main"}, 0, 190}, {Call{"main.doubled", "main.main"}, 100, 200}}
	if got := Grown(base, head, 0.05); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
