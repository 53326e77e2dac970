package arm

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/guestconfig"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// These are plugin sets, as a configuration file names them.
const (
	multiPoint = "multiPoint"
	queueSort  = "queueSort"
	postFilter = "postFilter"
)

// key is the set's name in a configuration file.
func (s PluginSet) key() string { return strings.ToLower(s.Point[:1]) + s.Point[1:] }

// Deployable returns a user's configuration, or the default one for nil, with the least change that
// has wasm-scheduler run the arm in the profile of that index. It has no credentials.
func (s Spec) Deployable(original []byte, measured int) ([]byte, error) {
	document, err := schedconfig.Parse(original)
	if err != nil {
		return nil, err
	}
	cfg, err := schedconfig.Decode(original)
	if err != nil {
		return nil, err
	}
	sort := s.queueSort(cfg.Profiles[measured].Plugins)
	for i := range cfg.Profiles {
		own := *cfg
		own.Profiles = cfg.Profiles[i : i+1]
		d := deployment{Document: document, index: i, cfg: &own}
		for _, part := range s.Parts {
			d.keepFromSorting(part, cfg.Profiles[measured])
			if i != measured && !part.isQueueSort(cfg.Profiles[measured].Plugins) {
				continue
			}
			if err := d.add(part); err != nil {
				return nil, err
			}
		}
		if err := d.keepOrder(); err != nil {
			return nil, err
		}
		if sort != nil {
			if err := d.setQueueSort(*sort, cfg.Profiles[measured]); err != nil {
				return nil, err
			}
		}
	}
	return document.Text()
}

// deployment edits one profile of a document.
type deployment struct {
	*schedconfig.Document
	index int
	// cfg has that profile alone, as a scheduler reads it before the edits.
	cfg *config.KubeSchedulerConfiguration
	// replaced are the parts that took the place of a default plugin.
	replaced []Part
}

func (d *deployment) add(part Part) error {
	plugins := d.cfg.Profiles[0].Plugins
	enabled := d.Enabled(d.index, multiPoint)
	disabled := d.Disabled(d.index, multiPoint)
	at := slices.IndexFunc(plugins.MultiPoint.Enabled, named(part.Plugin))
	absent := at < 0 && !enabledAtAPoint(plugins, part.Plugin)
	if absent && part.PluginPreempts && part.inScheduler() {
		// As in [Spec.Merge], this puts it before DefaultPreemption.
		d.Enabled(d.index, postFilter).Add(part.Plugin, 0)
	}
	if part.Kind == Compiled && part.Native == part.Plugin {
		if absent {
			enabled.Add(part.Plugin, 0)
		}
		return nil
	}
	defaults, err := schedconfig.Decode(nil)
	if err != nil {
		return err
	}
	isDefault := slices.ContainsFunc(defaults.Profiles[0].Plugins.MultiPoint.Enabled, named(part.Plugin))
	if isDefault && !disabled.Has("*") && !disabled.Has(part.Plugin) {
		disabled.Add(part.Plugin, 0)
		d.replaced = append(d.replaced, part)
	}
	name := part.deployedName(d.cfg.Profiles[0])
	if part.Kind != Wasm && hasGuest(d.cfg.Profiles[0], part.Plugin) {
		d.PluginConfig(d.index).Remove(part.Plugin)
	}
	switch {
	case !part.inScheduler():
		enabled.Remove(part.Plugin)
	case enabled.Has(part.Plugin):
		enabled.Rename(part.Plugin, name)
	case at >= 0:
		enabled.Add(name, plugins.MultiPoint.Enabled[at].Weight)
	case absent:
		enabled.Add(name, 0)
	}
	for _, set := range PluginSets(plugins) {
		if set.key() == queueSort && !part.isQueueSort(plugins) {
			continue // This set has to stay the same in all profiles.
		}
		if part.runsAt(set) {
			d.Enabled(d.index, set.key()).Rename(part.Plugin, name)
			d.Disabled(d.index, set.key()).Rename(part.Plugin, name)
		} else {
			d.Enabled(d.index, set.key()).Remove(part.Plugin)
		}
	}
	return d.setArgs(part, name)
}

// deployedName is the part's name in a user's profile. A guest that the profile has already keeps its name.
func (p Part) deployedName(profile config.KubeSchedulerProfile) string {
	if p.Kind == Wasm && hasGuest(profile, p.Plugin) {
		return p.Plugin
	}
	return p.ProfileName()
}

func hasGuest(profile config.KubeSchedulerProfile, name string) bool {
	return slices.ContainsFunc(profile.PluginConfig, func(entry config.PluginConfig) bool { return entry.Name == name && guestconfig.IsGuest(entry) })
}

// keepFromSorting turns the part off as a queue sort, if the measured profile does that to its plugin by name.
func (d *deployment) keepFromSorting(part Part, measured config.KubeSchedulerProfile) {
	if part.CanSort() && slices.ContainsFunc(measured.Plugins.QueueSort.Disabled, named(part.Plugin)) {
		d.Disabled(d.index, queueSort).Add(part.deployedName(measured), 0)
	}
}

// setQueueSort has the part sort the queue, with the arguments that it has in the measured profile.
func (d *deployment) setQueueSort(part Part, measured config.KubeSchedulerProfile) error {
	name := part.deployedName(measured)
	enabled := d.Enabled(d.index, queueSort)
	for _, other := range d.cfg.Profiles[0].Plugins.QueueSort.Enabled {
		if other.Name != name {
			enabled.Remove(other.Name)
		}
	}
	enabled.Add(name, 0)
	d.Disabled(d.index, queueSort).Add("*", 0)

	under := &config.KubeSchedulerConfiguration{Profiles: []config.KubeSchedulerProfile{measured}}
	if part.Kind == Wasm {
		return d.setGuestArgs(part, name, under)
	}
	args := configuredArgs(under, name)
	if args == nil || d.cfg.Profiles[0].SchedulerName == measured.SchedulerName {
		return nil
	}
	text, err := argsText(args)
	if err != nil {
		return err
	}
	return d.PluginConfig(d.index).SetArgs(name, json.RawMessage(text))
}

func (d *deployment) setArgs(part Part, name string) error {
	list := d.PluginConfig(d.index)
	// A scheduler whose extenders manage resources refuses to start without these, even if the plugin is off.
	if part.Plugin == names.NodeResourcesFit && len(schedconfig.IgnoredResources(d.cfg)) > 0 && !list.Has(part.Plugin) {
		if err := list.SetArgs(part.Plugin, json.RawMessage("{}")); err != nil {
			return err
		}
	}
	if part.Kind != Wasm {
		return nil
	}
	return d.setGuestArgs(part, name, d.cfg)
}

// setGuestArgs writes the arguments that a Wasm part has under cfg.
func (d *deployment) setGuestArgs(part Part, name string, cfg *config.KubeSchedulerConfiguration) error {
	args, err := part.ArgsUnder(cfg, "")
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	return d.PluginConfig(d.index).SetArgs(name, encoded)
}

// keepOrder gives each guest the position of the default plugin that it replaces, at the points where the
// first answer ends the search. A plugin that a file enables runs after the defaults, unless the point lists it too.
func (d *deployment) keepOrder() error {
	if len(d.replaced) == 0 {
		return nil
	}
	defaults, err := defaultPlugins()
	if err != nil {
		return err
	}
	plugins := d.cfg.Profiles[0].Plugins
	for _, set := range []PluginSet{{point.Filter.String(), &defaults.Filter}, {point.PostFilter.String(), &defaults.PostFilter}} {
		var before []string
		for _, p := range plugins.MultiPoint.Enabled {
			if !set.Enables(p.Name) || !slices.Contains(allowedSets(plugins, p.Name), set.Point) {
				continue
			}
			switch i := slices.IndexFunc(d.replaced, func(part Part) bool { return part.Plugin == p.Name }); {
			case i < 0:
				before = append(before, p.Name)
			case d.replaced[i].Kind == Wasm && d.replaced[i].runsAt(set):
				for _, name := range append(before, d.replaced[i].ProfileName()) {
					d.Enabled(d.index, set.key()).Add(name, 0)
				}
			}
		}
	}
	return nil
}
