package arm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/plugin"
)

const header = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func guestFor(name string) Part {
	return Part{Plugin: name, Kind: Wasm, Guest: &Guest{File: "/guest.wasm", Info: &plugin.Info{ProfilePoints: []string{"Filter", "Score"}}}}
}

func deployable(t *testing.T, original string, measured int, parts ...Part) string {
	t.Helper()
	text, err := Spec{Parts: parts}.Deployable([]byte(original), measured)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheFileToShipIsTheUsersWithTheLeastChange(t *testing.T) {
	const original = "# Ours.\n" + header + `leaderElection: {leaderElect: false}
profiles:
  - schedulerName: gpu # Not measured.
    plugins:
      multiPoint:
        enabled:
          - name: 'NotOurs'
  - schedulerName: packer
    percentageOfNodesToScore: 40
`
	want := original + `    plugins:
      multiPoint:
        disabled:
          - name: ImageLocality
        enabled:
          - name: WasmImageLocality
            weight: 1
    pluginConfig:
      - name: WasmImageLocality
        args:
          guestURL: /guest.wasm
`
	if diff := cmp.Diff(want, deployable(t, original, 1, guestFor("ImageLocality"))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(original, deployable(t, original, 1, Part{Plugin: "ImageLocality", Kind: Compiled, Native: "ImageLocality"})); diff != "" {
		t.Error(diff)
	}
}

func TestTheFileToShipHasItsExtendersAndNoCredential(t *testing.T) {
	got := deployable(t, header+`# Was https://old:SECRET@gpu.example
extenders:
- urlPrefix: https://user:SECRET@gpu.example/v1?key=SECRET
  bindVerb: bind
  tlsConfig: {keyData: SECRETAA}
  managedResources: [{name: example.com/gpumem, ignoredByScheduler: true}]
profiles:
- schedulerName: default-scheduler
- schedulerName: load
  pluginConfig: [{name: NotOurs, args: {metrics: {token: SECRET}}}]
`, 0, guestFor("NodeResourcesFit"))
	cfg, err := schedconfig.Decode([]byte(got))
	if err != nil || strings.Contains(got, "SECRET") || cfg.Extenders[0].BindVerb != "bind" || !strings.Contains(got, "name: NodeResourcesFit\n    args: {}") {
		t.Errorf("got the error %v for\n%s", err, got)
	}
}

// standIn is a plugin at the points of [guestFor].
type standIn string

func (s standIn) Name() string                       { return string(s) }
func (standIn) ScoreExtensions() fwk.ScoreExtensions { return nil }

func (standIn) Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status { return nil }

func (standIn) Score(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) (int64, *fwk.Status) {
	return 0, nil
}

// running has Kubernetes build a profile, and describes its filters in their order, and its scorers with their weights.
func running(t *testing.T, profile config.KubeSchedulerProfile, parts []Part) string {
	t.Helper()
	registry := frameworkruntime.Registry{}
	for _, part := range parts {
		registry["Wasm"+part.Plugin] = func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
			return standIn("Wasm" + part.Plugin), nil
		}
	}
	state, err := clusterstate.New(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	built, err := state.Profile(t.Context(), &profile, registry)
	if err != nil {
		t.Fatal(err)
	}
	plugins := built.ListPlugins()
	slices.SortFunc(plugins.Score.Enabled, func(a, b config.Plugin) int { return strings.Compare(a.Name, b.Name) })
	return fmt.Sprint(plugins.Filter.Enabled, plugins.Score.Enabled)
}

func TestTheFileToShipRunsWhatWasMeasured(t *testing.T) {
	taints := guestFor("TaintToleration")
	for _, plugins := range []string{
		"null",
		"{score: {enabled: [{name: TaintToleration, weight: 7}]}, filter: {disabled: [{name: NodeName}]}}",
		"{multiPoint: {enabled: [{name: TaintToleration, weight: 9}]}, preScore: {enabled: [{name: TaintToleration}]}}",
		"{filter: {enabled: [{name: NodePorts}]}, score: {disabled: [{name: '*'}]}}",
		"{filter: {enabled: [{name: NodeResourcesFit}, {name: TaintToleration}]}}",
		"{multiPoint: {disabled: [{name: TaintToleration}]}, filter: {enabled: [{name: TaintToleration}]}}",
		"{multiPoint: {disabled: [{name: '*'}], enabled: [{name: PrioritySort}, {name: TaintToleration}, {name: NodeName}, {name: DefaultBinder}]}}",
	} {
		// The second profile shares the first one's YAML.
		original := header + "profiles:\n- schedulerName: one\n  <<: &shared\n    plugins: " + plugins + "\n- <<: *shared\n  schedulerName: two\n"
		for _, parts := range [][]Part{{taints}, {guestFor("Mine")}, {guestFor("NodeResourcesFit"), taints}, {{Plugin: taints.Plugin, Kind: Absent}}} {
			text := deployable(t, original, 0, parts...)
			shipped, err := schedconfig.Decode([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if err := validation.ValidateKubeSchedulerConfiguration(shipped); err != nil {
				t.Fatal(err)
			}
			measured, _ := schedconfig.Decode([]byte(original))
			if diff := cmp.Diff(measured.Profiles[1], shipped.Profiles[1]); diff != "" {
				t.Errorf("the other profile has changed in\n%s%s", text, diff)
			}
			Spec{Parts: parts}.Merge(measured)
			if got, want := running(t, shipped.Profiles[0], parts), running(t, measured.Profiles[0], parts); got != want {
				t.Errorf("%sruns\n%s\nand not\n%s", text, got, want)
			}
		}
	}
}

func TestTheFileToShipHasAPreemptorBeforeTheDefaultOne(t *testing.T) {
	part := guestFor("Mine")
	part.Guest.Info.ProfilePoints = []string{"PostFilter"}
	part.PluginPreempts = true
	if got := deployable(t, header, 0, part); !strings.Contains(got, "postFilter:\n      enabled:\n      - name: WasmMine") {
		t.Errorf("the file is\n%s", got)
	}
}
