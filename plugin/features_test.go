package plugin_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"

	"github.com/schedbench/schedbench/plugin"
)

func TestGuestAsksForFeatureGates(t *testing.T) {
	skipUnderRace(t)
	forEachHelpersGuest(t, func(t *testing.T, guest string) {
		w := newWorld(t, newNodes(1)...)
		p := w.load(argsFor(guest, ""))
		want := func(gate string, enabled bool) {
			t.Helper()
			wantStatus(t, gate, w.callAt(p, "Filter", newPod("p", "gate", gate)), fmt.Sprint("Unschedulable: ", enabled))
		}
		want("PodLevelResources", true)
		want("SidecarContainers", true)     // It graduated, and was removed.
		want("DynamicKubeletConfig", false) // It was given up, and removed.

		want("TaintTolerationComparisonOperators", false)
		featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.TaintTolerationComparisonOperators, true)
		want("TaintTolerationComparisonOperators", true)

		const newIn137 = "PodLevelResourcesFixDefaulting"
		want(newIn137, true)
		featuregatetesting.SetFeatureGateEmulationVersionDuringTest(t, utilfeature.DefaultFeatureGate, version.MajorMinor(1, 36))
		want(newIn137, false)
	})
}

func TestGuestFailsOnANameThatIsNoFeatureGate(t *testing.T) {
	skipUnderRace(t)
	forEachHelpersGuest(t, func(t *testing.T, guest string) {
		w := newWorld(t, newNodes(1)...)
		p := w.load(argsFor(guest, ""))
		const problem = `it asked for "PodLevelResource", which is not a feature gate of this Kubernetes; did you mean "PodLevelResources"?`
		status := w.callAt(p, "Filter", newPod("p", "gate", "PodLevelResource"))
		if p.Faults() != 1 || !strings.Contains(p.LastFault(), problem) {
			t.Errorf("got %q and %d faults", describe(status), p.Faults())
		}
		_, err := plugin.New(w.ctx, "Guest", argsFor(guest, "PodLevelResource"), w.handle)
		wantError(t, err, "failed in start-up", problem)
	})
}
