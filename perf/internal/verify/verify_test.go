package verify

import (
	"io"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// Any in-tree plugin can be a guest's twin, so each must run without a scheduler, and give the same answers twice.
func TestEveryCompiledPluginAgreesWithItself(t *testing.T) {
	cfg, err := arm.DecodeConfig(nil)
	if err != nil {
		t.Fatal(err)
	}
	scene := EdgeCases(0)
	scene.Pods = scene.Pods[:100]
	for _, name := range (arm.Catalog{}).Plugins() {
		t.Run(name, func(t *testing.T) {
			spec := arm.Spec{Name: "native", Parts: []arm.Part{{Plugin: name, Kind: arm.Compiled, Native: name}}}
			check := Check{Arms: []arm.Spec{spec, spec}, Setting: arm.Setting{Config: cfg, Namespaces: scene.Namespaces}, Reporter: job.NewReporter(io.Discard)}
			if equal, err := check.Scene(t.Context(), "edge cases", scene); err != nil || equal < len(scene.Pods) {
				t.Errorf("%d equal answers: %v", equal, err)
			}
		})
	}
}
