package growth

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
	site := func(name string) Site { return Site{Function: name} }
	base := Costs{site("same"): 500, site("noise"): 100, site("doubled"): 100, site("gone"): 900}
	head := Costs{site("same"): 500, site("noise"): 110, site("doubled"): 200, site("new"): 190}
	if got, want := Grown(base, head, 0.05), []Site{site("new"), site("doubled")}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
