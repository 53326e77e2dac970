package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/suite"
)

// arms knows which arms each plugin has.
type arms struct {
	// request has the plugin of each guest filled in.
	request request.Request
	catalog arm.Catalog
	natives []string
	// all asks for every arm that a plugin has, unless the request names some.
	all bool
	// used has the arms of every comparison, even of one that its tier cannot run.
	used []string
	// guests has one entry for each plugin and arm, which all parts share.
	guests map[[2]string]*arm.Guest
	// traits are those of the added plugins, by name, once a worker has started them.
	traits map[string]*arm.Traits
	// configuredArgs are those of a guest that comes from the scheduler configuration.
	configuredArgs map[string]string
	// notes say which of the user's arms a comparison of several plugins lacks.
	notes []string
	// several is set if the request has more than one plugin.
	several bool
	// checkRust is [builtin.CheckRust], which runs only if the arm is wanted. rustLeftOut is its error once that has cost a comparison the arm.
	checkRust   func() error
	rustLeftOut error
}

func newArms(r request.Request, catalog arm.Catalog, entries []suite.Entry, all bool) (*arms, error) {
	var plugins []string
	for _, e := range entries {
		plugins = append(plugins, results.Comparison{Plugin: e.Plugin}.Plugins()...)
	}
	plugins = unique(plugins)
	var err error
	if r.Guests, err = withPlugins(r.Guests, plugins); err != nil {
		return nil, err
	}
	if r.GuestConfig != "" && len(plugins) != 1 {
		return nil, errors.New("--guest-config needs one --plugin to say whose configuration it is; give several plugins their arguments in a --scheduler-config")
	}
	return &arms{
		request: r, catalog: catalog, natives: catalog.Plugins(), all: all, several: len(plugins) > 1,
		guests: map[[2]string]*arm.Guest{}, traits: map[string]*arm.Traits{},
		checkRust: sync.OnceValue(func() error { return builtin.CheckRust(context.Background()) }),
	}, nil
}

// BuiltInArms lists the arms that any of these built-in plugins has.
func BuiltInArms(plugins ...string) []string {
	names := []string{results.ArmNative}
	var last []string
	for _, plugin := range plugins {
		names = append(names, builtin.Arms(plugin)...)
		last = append(last, armsWithoutGuest(plugin)...)
	}
	return unique(append(names, last...))
}

// armsWithoutGuest lists the arms that follow the guests of a built-in plugin.
func armsWithoutGuest(plugin string) []string {
	original := arm.Part{Kind: arm.Compiled, Native: plugin}
	if original.CanSort() || original.Preempts() { // An extender can do neither.
		return []string{results.ArmControl, results.ArmNone}
	}
	return []string{results.ArmControl, results.ArmNone, results.ArmExtender}
}

// extra lists the arms that the user brought for a plugin.
func (a *arms) extra(plugin string) []string {
	names := a.catalog.ArmsOf(plugin)
	for _, g := range a.request.Guests {
		if g.Plugin == plugin {
			names = append(names, g.Arm)
		}
	}
	return names
}

// available lists a plugin's arms, the reference first.
func (a *arms) available(plugin string) ([]string, error) {
	if err := option.CheckName("a plugin", plugin); err != nil {
		return nil, err
	}
	native := slices.Contains(a.natives, plugin)
	extra := a.extra(plugin)
	switch {
	case slices.Contains(builtin.Names(), plugin):
		return unique(slices.Concat([]string{results.ArmNative}, builtin.Arms(plugin), extra, armsWithoutGuest(plugin))), nil
	case native && (len(extra) > 0 || a.catalog.IsAdded(plugin)):
		return unique(slices.Concat([]string{results.ArmNative}, extra, []string{results.ArmNone, results.ArmControl})), nil
	case native:
		return nil, fmt.Errorf("%s has no built-in guest to compare with; give yours as --guest %s", plugin, a.guestFlag(plugin, results.ArmWasm))
	case len(extra) > 0:
		if i := slices.IndexFunc(a.natives, func(name string) bool { return strings.EqualFold(name, plugin) }); i >= 0 {
			return nil, fmt.Errorf("unknown plugin %q; did you mean %q?", plugin, a.natives[i])
		}
		return unique(slices.Concat([]string{results.ArmNone}, extra, []string{results.ArmControl})), nil
	}
	if near := yamlfile.Nearest(plugin, a.natives); near != "" {
		return nil, fmt.Errorf("unknown plugin %q; did you mean %q?", plugin, near)
	}
	return nil, fmt.Errorf("unknown plugin %q; choose one of %s, or give your own guest as --guest %s; %s",
		plugin, strings.Join(slices.Concat(builtin.Names(), a.catalog.AddedNames()), ", "), a.guestFlag(plugin, results.ArmWasm), HowToAddNative)
}

func unique(names []string) []string {
	var kept []string
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// specs returns the arms of a comparison of plugins, for which the suite lists the given arms.
func (a *arms) specs(plugins, listed []string, tier results.Tier, args []request.GuestArg) ([]arm.Spec, error) {
	available, err := a.common(plugins)
	if err != nil {
		return nil, err
	}
	for _, name := range listed {
		if !slices.Contains(available, name) {
			return nil, fmt.Errorf("%s: %w%s", strings.Join(plugins, "+"), yamlfile.Unknown("arm", name, available), hintAt(name))
		}
	}
	wanted := slices.Concat(listed, a.brought(plugins))
	switch {
	case len(a.request.Arms) > 0:
		wanted = slices.Clone(a.request.Arms)
		for _, g := range a.request.Guests {
			wanted = append(wanted, g.Arm)
		}
	case a.all:
		wanted = slices.DeleteFunc(slices.Clone(available), a.isControl)
	case len(listed) == 0 && len(available) > 1:
		wanted = append(wanted, available[:2]...)
	}
	if slices.ContainsFunc(wanted, a.isControl) {
		wanted = append(wanted, available[0]) // A control is nothing without its reference.
	}
	var specs []arm.Spec
	lostRust := false
	for _, name := range available {
		if !slices.Contains(wanted, name) {
			continue
		}
		spec := a.spec(name, plugins...)
		if isBuiltInRust(spec) && a.checkRust() != nil {
			if slices.Contains(a.request.Arms, name) {
				return nil, fmt.Errorf("--arm %s: %w", name, a.checkRust())
			}
			a.rustLeftOut = a.checkRust()
			lostRust = true
			continue
		}
		if err := a.checkConfig(spec); err != nil {
			return nil, err
		}
		if err := a.setArgs(spec, args); err != nil {
			return nil, err
		}
		if !spec.Has(arm.Absent) || !tier.Info().PluginOnly {
			specs = append(specs, spec)
			a.used = append(a.used, name)
		}
	}
	if lostRust && !slices.ContainsFunc(specs, func(s arm.Spec) bool { return s.Name != available[0] && !a.isControl(s.Name) }) {
		return nil, nil // The reference alone would tell nothing.
	}
	return specs, nil
}

// isBuiltInRust reports whether an arm has a built-in Rust guest, and not only a user's of that name.
func isBuiltInRust(spec arm.Spec) bool {
	return spec.Name == results.ArmRust && slices.ContainsFunc(spec.Parts, func(p arm.Part) bool { return p.Kind == arm.Wasm && p.Guest.BuiltIn })
}

// isControl reports whether an arm is the reference again, and not a user's of that name.
func (a *arms) isControl(name string) bool {
	return name == results.ArmControl && !slices.ContainsFunc(a.request.Guests, func(g request.Guest) bool { return g.Arm == name }) && !a.catalog.IsAdded(name)
}

func (a *arms) spec(name string, plugins ...string) arm.Spec {
	spec := arm.Spec{Name: name}
	hasNative := len(a.withoutNative(plugins)) == 0
	for _, plugin := range plugins {
		part := arm.Part{Plugin: plugin, Config: a.request.GuestConfig}
		switch {
		case name == results.ArmNone, a.isControl(name) && !hasNative:
			part.Kind = arm.Absent
		case name == results.ArmNative, a.isControl(name):
			part.Kind = arm.Compiled
			part.Native = plugin
		case name == results.ArmExtender:
			part.Kind = arm.Extender
			part.Native = plugin
		case slices.Contains(a.catalog.ArmsOf(plugin), name):
			part.Kind = arm.Compiled
			part.Native = name
		default:
			part.Kind = arm.Wasm
			part.Guest = a.guest(plugin, name)
		}
		part.Traits = a.traits[part.Native]
		spec.Parts = append(spec.Parts, part)
	}
	return spec
}

func (a *arms) guest(plugin, name string) *arm.Guest {
	key := [2]string{plugin, name}
	if a.guests[key] == nil {
		g := &arm.Guest{BuiltIn: true}
		if i := slices.IndexFunc(a.request.Guests, func(f request.Guest) bool { return f.Plugin == plugin && f.Arm == name }); i >= 0 {
			g.BuiltIn = false
			g.File = a.request.Guests[i].File
		}
		a.guests[key] = g
	}
	return a.guests[key]
}

// checkAllUsed refuses an --arm that no comparison has.
func (a *arms) checkAllUsed() error {
	known := BuiltInArms(builtin.Names()...)
	for _, name := range a.request.Arms {
		if slices.Contains(a.used, name) {
			continue
		}
		switch {
		case (name == results.ArmNone || name == results.ArmControl) && len(a.request.Tiers) == 1 && a.request.Tiers[0].Info().PluginOnly:
			return fmt.Errorf("--arm %s: leaving a plugin out costs nothing in the %s tier; use --tier %s", name, a.request.Tiers[0], results.Scheduler)
		case slices.Contains(known, name):
			return fmt.Errorf("--arm %s: none of the chosen plugins has that arm; `schedbench list` shows which do%s", name, hintAt(name))
		}
		return fmt.Errorf("--arm: %w", yamlfile.Unknown("arm", name, unique(append(known, a.brought(results.Comparison{Plugin: cmp.Or(a.request.Plugins...)}.Plugins())...))))
	}
	return nil
}
