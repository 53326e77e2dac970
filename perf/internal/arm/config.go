package arm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"

	"github.com/schedbench/schedbench/plugin"
)

// DecodeConfig reads a scheduler configuration, or the default one for nil.
// Its defaults depend on the feature gates, which must be set by now.
func DecodeConfig(data []byte) (*config.KubeSchedulerConfiguration, error) {
	kind := configv1.SchemeGroupVersion.WithKind("KubeSchedulerConfiguration")
	cfg := &config.KubeSchedulerConfiguration{}
	decoded, found, err := scheme.Codecs.UniversalDecoder().Decode(data, &kind, cfg)
	if err != nil {
		return nil, fmt.Errorf("the workload's scheduler configuration: %w", err)
	}
	if decoded != runtime.Object(cfg) {
		return nil, fmt.Errorf("the workload's scheduler configuration is a %s, not a %s", found.Kind, kind.Kind)
	}
	return cfg, nil
}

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

// Merge puts the arm's plugins into every profile of cfg, each in the place
// and with the weight of the in-tree plugin that it replaces. The caller adds extenders.
func (s Spec) Merge(cfg *config.KubeSchedulerConfiguration) {
	for _, profile := range cfg.Profiles {
		for _, part := range s.Parts {
			part.merge(profile.Plugins)
		}
	}
}

// Deployable returns cfg with the arm merged in, as a file that wasm-scheduler can run.
func (s Spec) Deployable(cfg *config.KubeSchedulerConfiguration) ([]byte, error) {
	cfg = cfg.DeepCopy()
	s.Merge(cfg)
	for _, part := range s.Parts {
		if part.Kind != Wasm {
			continue
		}
		args, err := part.encodedArgs(cfg)
		if err != nil {
			return nil, err
		}
		for i := range cfg.Profiles {
			cfg.Profiles[i].PluginConfig = append(cfg.Profiles[i].PluginConfig,
				config.PluginConfig{Name: part.ProfileName(), Args: &runtime.Unknown{Raw: args, ContentType: runtime.ContentTypeJSON}})
		}
	}
	return EncodeConfig(cfg)
}

func (p Part) encodedArgs(cfg *config.KubeSchedulerConfiguration) ([]byte, error) {
	args, err := p.ArgsUnder(cfg, "")
	if err != nil {
		return nil, err
	}
	return json.Marshal(args)
}

func (p Part) merge(plugins *config.Plugins) {
	multi := &plugins.MultiPoint
	at := slices.IndexFunc(multi.Enabled, named(p.Plugin))
	if at < 0 && !enabledAtAPoint(plugins, p.Plugin) {
		at = len(multi.Enabled)
		multi.Enabled = append(multi.Enabled, config.Plugin{Name: p.Plugin})
	}
	inScheduler := p.Kind == Compiled || p.Kind == Wasm
	if at >= 0 && inScheduler {
		multi.Enabled[at].Name = p.ProfileName()
	} else if at >= 0 {
		multi.Enabled = slices.Delete(multi.Enabled, at, at+1)
	}
	for _, set := range PluginSets(plugins) {
		runsHere := inScheduler && (p.Kind != Wasm || slices.Contains(p.Guest.Info.ProfilePoints, set.Point))
		if runsHere {
			rename(set.Enabled, p.Plugin, p.ProfileName())
			rename(set.Disabled, p.Plugin, p.ProfileName())
			continue
		}
		set.Enabled = slices.DeleteFunc(set.Enabled, named(p.Plugin))
		if inScheduler {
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

// ArgsUnder is [Part.Args] for a scheduler with cfg. If that gives the in-tree plugin
// other arguments than its defaults, a built-in guest gets them too, as JSON, to follow or to refuse.
func (p Part) ArgsUnder(cfg *config.KubeSchedulerConfiguration, cacheDir string) (plugin.Args, error) {
	args := p.Args(cacheDir)
	if !p.Guest.BuiltIn || args.GuestConfig != "" {
		return args, nil
	}
	defaults, err := defaultArgs(p.Plugin)
	if defaults == nil || err != nil {
		return args, err
	}
	for _, profile := range cfg.Profiles {
		for _, pc := range profile.PluginConfig {
			if pc.Name == p.Plugin {
				if args.GuestConfig, err = changedArgs(pc.Args, defaults); args.GuestConfig != "" || err != nil {
					return args, err
				}
			}
		}
	}
	return args, nil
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
