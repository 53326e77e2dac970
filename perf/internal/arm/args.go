package arm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/plugin"
)

// This file gives a compiled plugin and its guests the same arguments. As in kube-scheduler,
// those of the plugin NAME are typed if the scheduler's scheme has the kind NAMEArgs.

func argsKind(name string) schema.GroupVersionKind {
	return configv1.SchemeGroupVersion.WithKind(name + "Args")
}

func hasTypedArgs(name string) bool { return scheme.Scheme.Recognizes(argsKind(name)) }

// decodeArgs reads a plugin's arguments from JSON or YAML. Typed ones come defaulted, in their
// internal version. Others come as a [runtime.Unknown], or as nil for an empty text.
func decodeArgs(name, text string) (runtime.Object, error) {
	switch {
	case hasTypedArgs(name):
	case text == "":
		return nil, nil
	default:
		return &runtime.Unknown{Raw: []byte(text), ContentType: runtime.ContentTypeYAML}, nil
	}
	kind := argsKind(name)
	// The decoder would take YAML that starts with a brace for JSON.
	data, err := yaml.YAMLToJSONStrict([]byte(cmp.Or(text, "{}")))
	if err != nil {
		return nil, fmt.Errorf("the arguments of %s are neither JSON nor YAML: %w", name, err)
	}
	args, found, err := scheme.Codecs.UniversalDecoder().Decode(data, &kind, nil)
	if err != nil {
		return nil, fmt.Errorf("the arguments of %s are not a valid %s: %w", name, kind.Kind, err)
	}
	if found.GroupKind() != kind.GroupKind() {
		return nil, fmt.Errorf("the arguments of %s are a %s, not a %s", name, found.Kind, kind.Kind)
	}
	return args, nil
}

// CheckArgs returns an error if a plugin has typed arguments, and the text is none of that type.
func CheckArgs(name, text string) error {
	_, err := decodeArgs(name, text)
	return err
}

// argsText returns typed arguments as JSON of their versioned type, and others as they were written.
func argsText(args runtime.Object) (string, error) {
	switch args := args.(type) {
	case nil:
		return "", nil
	case *runtime.Unknown:
		return string(args.Raw), nil
	}
	versioned, err := scheme.Scheme.ConvertToVersion(args, configv1.SchemeGroupVersion)
	if err != nil {
		return "", err
	}
	versioned.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	text, err := json.Marshal(versioned)
	return string(text), err
}

// configuredArgs returns the arguments that cfg's first profile has for a plugin, or nil.
func configuredArgs(cfg *config.KubeSchedulerConfiguration, name string) runtime.Object {
	for _, entry := range cfg.Profiles[0].PluginConfig {
		if entry.Name == name {
			return entry.Args
		}
	}
	return nil
}

// inTreeArgs returns the arguments that cfg's first profile gives a plugin, or else its defaults.
func inTreeArgs(cfg *config.KubeSchedulerConfiguration, name string) (runtime.Object, error) {
	if args := configuredArgs(cfg, name); args != nil {
		return args, nil
	}
	return decodeArgs(name, "")
}

// outOfTreeArgs returns the arguments of a plugin that is not in-tree: those in the
// user's text, or else the configured ones, or else its defaults. They are the caller's.
func outOfTreeArgs(name, text string, configured runtime.Object) (runtime.Object, error) {
	if text == "" && configured != nil {
		return configured.DeepCopyObject(), nil
	}
	return decodeArgs(name, text)
}

// GuestConfig returns the configuration for the guests of a plugin that is not in-tree,
// given the user's text, which may be empty, and no scheduler configuration.
func GuestConfig(name, text string) (string, error) {
	args, err := decodeArgs(name, text)
	if err != nil {
		return "", err
	}
	return argsText(args)
}

// TakesInTreeArgs reports whether the part's plugin is an in-tree one that has arguments.
func (p Part) TakesInTreeArgs() bool {
	return hasTypedArgs(p.Plugin) && slices.Contains(InTree(), p.Plugin)
}

// ArgsUnder is [Part.Args] for a scheduler with cfg. The guest's configuration is
// the arguments that the compiled plugin gets there, unless the user gave the guest its own.
func (p Part) ArgsUnder(cfg *config.KubeSchedulerConfiguration, cacheDir string) (plugin.Args, error) {
	args := p.Args(cacheDir)
	var err error
	_, hasOwn := p.Guest.Given["guestConfig"]
	followsProfile := p.Guest.BuiltIn && p.TakesInTreeArgs()
	switch {
	case hasOwn && !followsProfile:
		// It stays as the user wrote it.
	case slices.Contains(InTree(), p.Plugin):
		var changed string
		changed, err = changedArgs(cfg, p.Plugin)
		args.GuestConfig = cmp.Or(args.GuestConfig, changed)
	case args.GuestConfig != "":
		args.GuestConfig, err = GuestConfig(p.Plugin, args.GuestConfig)
	case !hasGuest(cfg.Profiles[0], p.Plugin):
		args.GuestConfig, err = configuredText(cfg, p.Plugin)
	}
	return args, err
}

// configuredText returns the text of the arguments that cfg's first profile gives a plugin, or else of its defaults.
func configuredText(cfg *config.KubeSchedulerConfiguration, name string) (string, error) {
	args, err := inTreeArgs(cfg, name)
	if err != nil {
		return "", err
	}
	return argsText(args)
}

// changedArgs is [configuredText], but "" for the defaults, which the guest of an in-tree plugin has built in.
func changedArgs(cfg *config.KubeSchedulerConfiguration, name string) (string, error) {
	if !hasTypedArgs(name) {
		return "", nil
	}
	defaults, err := GuestConfig(name, "")
	if err != nil {
		return "", err
	}
	text, err := configuredText(cfg, name)
	if text == defaults {
		return "", err
	}
	return text, err
}
