package arm

import (
	"testing"

	"github.com/schedbench/schedbench/plugin"
)

func TestAPreemptorStandsBeforeDefaultPreemption(t *testing.T) {
	const name = "ExamplePreemption"
	guest := &Guest{Info: &plugin.Info{ProfilePoints: []string{"PreEnqueue", "PostFilter"}, Preempts: true}}
	for want, part := range map[string]Part{
		"[{ExamplePreemption 0}]":     {Plugin: name, Kind: Compiled, Native: name},
		"[{WasmExamplePreemption 0}]": {Plugin: name, Kind: Wasm, Guest: guest},
	} {
		part.PluginPreempts = part.Preempts()
		// The framework runs a plugin that a point names before those that only multiPoint does.
		if got := listed(merged(t, part).Profiles[0].Plugins.PostFilter.Enabled); got != want {
			t.Errorf("postFilter is %s, want %s", got, want)
		}
	}
	if got := merged(t, Part{Plugin: name, Kind: Absent, PluginPreempts: true}).Profiles[0].Plugins.PostFilter.Enabled; len(got) > 0 {
		t.Errorf("without the plugin, postFilter is %v", got)
	}
}

func TestATwinSortsTheQueueWithoutBeingStartedFirst(t *testing.T) {
	const name = "ExampleGang"
	part := Part{Plugin: name, Kind: Compiled, Native: name}
	if got := listed(merged(t, part).Profiles[0].Plugins.QueueSort.Enabled); got != "[{ExampleGang 0}]" {
		t.Errorf("queueSort is %s", got)
	}
}
