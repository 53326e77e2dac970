package arm

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/plugin"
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
func (s Spec) Merge(cfg *config.KubeSchedulerConfiguration) {
	for _, part := range s.Parts {
		changed := cfg.Profiles[:1]
		if part.sortsQueue(cfg.Profiles[0]) {
			changed = cfg.Profiles
		}
		for _, profile := range changed {
			part.merge(profile.Plugins)
		}
	}
}

// sortsQueue reports whether the part replaces a profile's queue sort, which Kubernetes wants the same in all profiles.
func (p Part) sortsQueue(profile config.KubeSchedulerProfile) bool {
	return p.Plugin == names.PrioritySort || slices.ContainsFunc(profile.Plugins.QueueSort.Enabled, named(p.Plugin))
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

// inTreeArgs returns the arguments that cfg's first profile gives an in-tree
// plugin, or the defaults if the profile does not enable it.
func inTreeArgs(cfg *config.KubeSchedulerConfiguration, name string) (runtime.Object, error) {
	for _, pc := range cfg.Profiles[0].PluginConfig {
		if pc.Name == name {
			return pc.Args, nil
		}
	}
	return defaultArgs(name)
}

// defaultArgs is nil for a plugin that is not in-tree, or takes no arguments.
func defaultArgs(name string) (runtime.Object, error) {
	kind := configv1.SchemeGroupVersion.WithKind(name + "Args")
	if !scheme.Scheme.Recognizes(kind) {
		return nil, nil
	}
	args, _, err := scheme.Codecs.UniversalDecoder().Decode(nil, &kind, nil)
	return args, err
}

// TakesArgs reports whether the part's plugin is an in-tree one that has arguments.
func (p Part) TakesArgs() bool {
	return scheme.Scheme.Recognizes(configv1.SchemeGroupVersion.WithKind(p.Plugin + "Args"))
}

// ArgsUnder is [Part.Args] for a scheduler with cfg. If its first profile gives the in-tree plugin
// other arguments than its defaults, a built-in guest gets them too, as JSON, to follow or to refuse.
func (p Part) ArgsUnder(cfg *config.KubeSchedulerConfiguration, cacheDir string) (plugin.Args, error) {
	args := p.Args(cacheDir)
	if !p.Guest.BuiltIn || !p.TakesArgs() {
		return args, nil
	}
	defaults, err := defaultArgs(p.Plugin)
	if err != nil {
		return args, err
	}
	given, err := inTreeArgs(cfg, p.Plugin)
	if err != nil {
		return args, err
	}
	args.GuestConfig, err = changedArgs(given, defaults)
	return args, err
}

// changedArgs returns args as a configuration file has them, or "" if they are the defaults.
func changedArgs(args, defaults runtime.Object) (string, error) {
	var texts [2][]byte
	for i, object := range []runtime.Object{args, defaults} {
		versioned, err := scheme.Scheme.ConvertToVersion(object, configv1.SchemeGroupVersion)
		if err != nil {
			return "", err
		}
		versioned.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		if texts[i], err = json.Marshal(versioned); err != nil {
			return "", err
		}
	}
	if bytes.Equal(texts[0], texts[1]) {
		return "", nil
	}
	return string(texts[0]), nil
}
