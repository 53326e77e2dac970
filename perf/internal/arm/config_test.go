package arm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/plugin"
)

const usersConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
parallelism: 4
profiles:
- schedulerName: default-scheduler
  plugins:
    multiPoint:
      disabled: [{name: NodePorts}]
    score:
      enabled: [{name: TaintToleration, weight: 7}]
- schedulerName: gpu
`

// merged returns the user's configuration with a part merged in, as scheduler_perf will read it.
func merged(t *testing.T, part Part) *config.KubeSchedulerConfiguration {
	t.Helper()
	cfg, err := schedconfig.Decode([]byte(usersConfig))
	if err != nil {
		t.Fatal(err)
	}
	Spec{Parts: []Part{part}}.Merge(cfg)
	data, err := EncodeConfig(cfg)
	if err == nil {
		cfg, err = schedconfig.Decode(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func listed(plugins []config.Plugin) string { return fmt.Sprint(plugins) }

func TestAGuestTakesItsTwinsPlaceAndWeight(t *testing.T) {
	const twin = "TaintToleration"
	native := merged(t, Part{Plugin: twin, Kind: Compiled, Native: twin}).Profiles[0].Plugins
	cfg := merged(t, Part{Plugin: twin, Kind: Wasm, Guest: &Guest{Info: &plugin.Info{ProfilePoints: []string{"Filter", "Score"}}}})
	wasm := cfg.Profiles[0].Plugins
	if got, want := listed(wasm.MultiPoint.Enabled), strings.Replace(listed(native.MultiPoint.Enabled), "{"+twin, "{Wasm"+twin, 1); got != want {
		t.Errorf("multiPoint is\n%s\nwant\n%s", got, want)
	}
	if got := listed(wasm.Score.Enabled); got != "[{WasmTaintToleration 7}]" {
		t.Errorf("score is %s", got)
	}
	if other := fmt.Sprint(cfg.Profiles[1].Plugins); strings.Contains(other, "Wasm") || !strings.Contains(other, twin) {
		t.Errorf("the profile that is not measured has %s", other)
	}
	if cfg.Parallelism != 4 || slices.ContainsFunc(wasm.MultiPoint.Enabled, named("NodePorts")) {
		t.Errorf("the user's settings were lost: parallelism %d, %s", cfg.Parallelism, listed(wasm.MultiPoint.Enabled))
	}
	for _, set := range PluginSets(wasm) {
		if off, want := slices.ContainsFunc(set.Disabled, named("Wasm"+twin)), set.Point != "Filter" && set.Point != "Score"; off != want {
			t.Errorf("at %s the guest is off: %t", set.Point, off)
		}
	}
}

func TestTheTwinIsOffForNoneAndExtender(t *testing.T) {
	for _, kind := range []Kind{Absent, Extender} {
		plugins := merged(t, Part{Plugin: "TaintToleration", Kind: kind}).Profiles[0].Plugins
		if all := listed(slices.Concat(plugins.MultiPoint.Enabled, plugins.Score.Enabled)); strings.Contains(all, "TaintToleration") || !strings.Contains(all, "DefaultBinder") {
			t.Errorf("%s: %s", kind, all)
		}
	}
}
