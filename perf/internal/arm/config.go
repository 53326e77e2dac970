package arm

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
)

// EncodeConfig writes cfg so that reading it gives exactly its plugins, with
// no default plugin merged in again.
func EncodeConfig(cfg *config.KubeSchedulerConfiguration) ([]byte, error) {
	cfg = cfg.DeepCopy()
	for _, profile := range cfg.Profiles {
		profile.Plugins.MultiPoint.Disabled = []config.Plugin{{Name: "*"}}
	}
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeYAML)
	return runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, configv1.SchemeGroupVersion), cfg)
}

// PluginSet is one extension point's list in a profile.
type PluginSet struct {
	Point string
	*config.PluginSet
}

// Enables reports whether the set names the plugin.
func (s PluginSet) Enables(name string) bool { return slices.ContainsFunc(s.Enabled, named(name)) }

// PluginSets lists the sets of a profile, other than multiPoint.
func PluginSets(p *config.Plugins) (sets []PluginSet) {
	for field, value := range reflect.ValueOf(p).Elem().Fields() {
		if set := value.Addr().Interface().(*config.PluginSet); set != &p.MultiPoint {
			sets = append(sets, PluginSet{field.Name, set})
		}
	}
	return sets
}

func named(name string) func(config.Plugin) bool {
	return func(p config.Plugin) bool { return p.Name == name }
}

// Merge puts the arm's plugins into cfg's first profile, which is the measured one, each in the
// place and with the weight of the in-tree plugin that it replaces. The caller adds extenders.
// The other profiles change only if the queue sort does.
func (s Spec) Merge(cfg *config.KubeSchedulerConfiguration) {
	original := cfg.Profiles[0].Plugins.DeepCopy()
	for _, part := range s.Parts {
		for i, profile := range cfg.Profiles {
			if i == 0 || part.isQueueSort(original) {
				part.merge(profile.Plugins)
			}
		}
	}
	if sort := s.queueSort(original); sort != nil {
		setQueueSort(cfg, sort.ProfileName())
	}
}

func (p Part) inScheduler() bool { return p.Kind == Compiled || p.Kind == Wasm }

// runsAt reports whether the part can run at a set's point.
func (p Part) runsAt(set PluginSet) bool {
	return p.Kind == Compiled || p.Kind == Wasm && slices.Contains(p.Guest.Info.ProfilePoints, set.Point)
}

func (p Part) merge(plugins *config.Plugins) {
	multi := &plugins.MultiPoint
	at := slices.IndexFunc(multi.Enabled, named(p.Plugin))
	if at < 0 && !enabledAtAPoint(plugins, p.Plugin) {
		at = len(multi.Enabled)
		multi.Enabled = append(multi.Enabled, config.Plugin{Name: p.Plugin})
		if p.PluginPreempts {
			// After DefaultPreemption, it would be asked only where that has found no victims.
			plugins.PostFilter.Enabled = slices.Insert(plugins.PostFilter.Enabled, 0, config.Plugin{Name: p.Plugin})
		}
	}
	if at >= 0 && p.inScheduler() {
		multi.Enabled[at].Name = p.ProfileName()
	} else if at >= 0 {
		multi.Enabled = slices.Delete(multi.Enabled, at, at+1)
	}
	for _, set := range PluginSets(plugins) {
		if p.runsAt(set) {
			rename(set.Enabled, p.Plugin, p.ProfileName())
			rename(set.Disabled, p.Plugin, p.ProfileName())
			continue
		}
		set.Enabled = slices.DeleteFunc(set.Enabled, named(p.Plugin))
		if p.inScheduler() {
			set.Disabled = append(set.Disabled, config.Plugin{Name: p.ProfileName()})
		}
	}
}

func rename(plugins []config.Plugin, from, to string) {
	if i := slices.IndexFunc(plugins, named(from)); i >= 0 {
		plugins[i].Name = to
	}
}

// Weight is the weight of the plugin that the part replaces, in cfg's first profile, before [Spec.Merge].
func (p Part) Weight(cfg *config.KubeSchedulerConfiguration) int64 {
	plugins := cfg.Profiles[0].Plugins
	enabled := slices.Concat(plugins.Score.Enabled, plugins.MultiPoint.Enabled)
	if i := slices.IndexFunc(enabled, named(p.Plugin)); i >= 0 {
		return int64(max(enabled[i].Weight, 1))
	}
	return 1
}
