package plugin

import (
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// postFilterPassesKey is shared by all wasm plugins.
const postFilterPassesKey fwk.StateKey = "wasm-plugins/postFilterPasses"

// postFilterPasses counts the wasm plugins that had nothing to say in a cycle's PostFilter.
type postFilterPasses int

func (n postFilterPasses) Clone() fwk.StateData { return n }

// passPostFilter returns the result with which a guest that has no PostFilter changes nothing.
//
// In a profile with no PostFilter plugin, the scheduler clears the nomination of a pod that
// fits nowhere. It counts this plugin as one whatever the guest implements. So if every
// PostFilter plugin of the profile passes like this, the last of them clears the nomination.
func (p *Plugin) passPostFilter(state fwk.CycleState) *fwk.PostFilterResult {
	var passes postFilterPasses
	if data, err := state.Read(postFilterPassesKey); err == nil {
		passes = data.(postFilterPasses)
	}
	passes++
	state.Write(postFilterPassesKey, passes)
	if int(passes) != p.postFilterPlugins() {
		return nil
	}
	return framework.NewPostFilterResultWithNominatedNode("")
}

// countPostFilterPlugins returns the number in the handle's profile, which is complete only
// after all factories have returned. It is 0 for a handle that is not a whole framework.
func countPostFilterPlugins(handle fwk.Handle) int {
	if profile, ok := handle.(interface{ ListPlugins() *config.Plugins }); ok {
		return len(profile.ListPlugins().PostFilter.Enabled)
	}
	return 0
}
