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
	objects := EdgeCases(0)
	objects.Pods = objects.Pods[:100]
	for _, name := range (arm.Catalog{}).Plugins() {
		t.Run(name, func(t *testing.T) {
			spec := arm.Spec{Name: "native", Parts: []arm.Part{{Plugin: name, Kind: arm.Compiled, Native: name}}}
			check := Check{Arms: []arm.Spec{spec, spec}, Environment: arm.Environment{Config: cfg, Namespaces: objects.Namespaces}, Reporter: job.NewReporter(io.Discard)}
			if equal, err := check.Run(t.Context(), "edge cases", objects); err != nil || equal < len(objects.Pods) {
				t.Errorf("%d equal answers: %v", equal, err)
			}
		})
	}
}
