package sdkhost

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestRemovedGatesAreNotRegistered(t *testing.T) {
	for name := range graduatedGates.Union(withdrawnGates).Intersection(registeredGates()) {
		t.Errorf("%s is listed as removed, but Kubernetes has it", name)
	}
	for name := range graduatedGates.Intersection(withdrawnGates) {
		t.Errorf("%s is listed as both graduated and withdrawn", name)
	}
}

// After an upgrade of Kubernetes, this names the gates for which guests would otherwise begin to fail.
func TestNoGateDisappearsUnnoticed(t *testing.T) {
	const file = "testdata/registered-gates.txt"
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	recorded := sets.New(strings.Fields(string(content))...)
	for _, name := range sets.List(recorded.Difference(registeredGates())) {
		t.Errorf("Kubernetes has removed %s; move it from %s to graduatedGates or withdrawnGates", name, file)
	}
	for _, name := range sets.List(registeredGates().Difference(recorded)) {
		t.Errorf("Kubernetes has added %s; add it to %s", name, file)
	}
}

func TestAnUnknownGateGetsASuggestionOnlyIfOneIsClose(t *testing.T) {
	const problem = ", which is not a feature gate of this Kubernetes"
	for name, want := range map[string]string{
		"sidecarContainer":       `it asked for "sidecarContainer"` + problem + `; did you mean "SidecarContainers"?`,
		"Teleportation":          `it asked for "Teleportation"` + problem,
		"":                       `it asked for ""` + problem,
		strings.Repeat("x", 1e6): `it asked for "` + strings.Repeat("x", 100) + `"` + problem,
	} {
		if _, err := featureEnabled(name); err == nil || err.Error() != want {
			t.Errorf("got %.300v, want %s", err, want)
		}
	}
}

// A guest may ask for each node.
func TestAskingForAGateAllocatesNothing(t *testing.T) {
	for _, name := range []string{"PodLevelResources", "SidecarContainers"} {
		allocations := testing.AllocsPerRun(10, func() { _, _ = featureEnabled(name) })
		if allocations > 0 {
			t.Errorf("%s takes %.0f allocations", name, allocations)
		}
	}
}
