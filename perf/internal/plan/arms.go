package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/suite"
	"github.com/schedbench/schedbench/perf/results"
)

// arms knows which arms each plugin has.
type arms struct {
	request Request
	catalog arm.Catalog
	natives []string
	// guests has one entry for each plugin and arm, which all parts share.
	guests map[[2]string]*arm.Guest
}

func newArms(r Request, catalog arm.Catalog, entries []suite.Entry) (*arms, error) {
	var plugins []string
	for _, e := range entries {
		if !slices.Contains(plugins, e.Plugin) {
			plugins = append(plugins, e.Plugin)
		}
	}
	if len(plugins) != 1 || strings.Contains(plugins[0], "+") {
		switch {
		case len(r.Guests) > 0:
			return nil, errors.New("--guest needs one --plugin to say what the guest does: the built-in or in-tree plugin that it is a port of, or a name of your own")
		case r.GuestConfig != "":
			return nil, errors.New("--guest-config needs one --plugin to say whose configuration it is")
		}
	}
	return &arms{request: r, catalog: catalog, natives: catalog.Plugins(), guests: map[[2]string]*arm.Guest{}}, nil
}

// extra lists the arms that the user brought for a plugin.
func (a *arms) extra(plugin string) []string {
	names := a.catalog.ArmsOf(plugin)
	for _, g := range a.request.Guests {
		names = append(names, g.Arm)
	}
	return names
}

// available lists a plugin's arms, the reference first.
func (a *arms) available(plugin string) ([]string, error) {
	if err := CheckName("a plugin", plugin); err != nil {
		return nil, err
	}
	native, extra := slices.Contains(a.natives, plugin), a.extra(plugin)
	switch {
	case slices.Contains(guests.Names(), plugin):
		return unique(slices.Concat([]string{results.ArmNative, results.ArmWasm}, extra, []string{results.ArmNone, results.ArmExtender})), nil
	case native && (len(extra) > 0 || a.catalog.IsAdded(plugin)):
		return slices.Concat([]string{results.ArmNative}, extra, []string{results.ArmNone}), nil
	case native:
		return nil, fmt.Errorf("%s has no built-in guest to compare with; give yours as --guest wasm=FILE", plugin)
	case len(extra) > 0:
		if i := slices.IndexFunc(a.natives, func(name string) bool { return strings.EqualFold(name, plugin) }); i >= 0 {
			return nil, fmt.Errorf("unknown plugin %q; did you mean %q?", plugin, a.natives[i])
		}
		return append([]string{results.ArmNone}, extra...), nil
	}
	if near := yamlfile.Nearest(plugin, a.natives); near != "" {
		return nil, fmt.Errorf("unknown plugin %q; did you mean %q?", plugin, near)
	}
	return nil, fmt.Errorf("unknown plugin %q; choose one of %s, or give your own guest as --guest wasm=FILE", plugin, strings.Join(guests.Names(), ", "))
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
func (a *arms) specs(plugins, listed []string, tier results.Tier) ([]arm.Spec, error) {
	var available []string
	for i, plugin := range plugins {
		own, err := a.available(plugin)
		if err != nil {
			return nil, err
		}
		if slices.Contains(plugins[:i], plugin) {
			return nil, fmt.Errorf("%s names %s twice; name it once", strings.Join(plugins, "+"), plugin)
		}
		if i == 0 {
			available = own
		}
		available = slices.DeleteFunc(available, func(name string) bool { return !slices.Contains(own, name) })
	}
	for _, name := range listed {
		if !slices.Contains(available, name) {
			return nil, fmt.Errorf("%s: %w", strings.Join(plugins, "+"), yamlfile.Unknown("arm", name, available))
		}
	}
	wanted := slices.Concat(listed, a.extra(plugins[0]))
	switch {
	case len(a.request.Arms) > 0:
		wanted = slices.Clone(a.request.Arms)
		for _, g := range a.request.Guests {
			wanted = append(wanted, g.Arm)
		}
	case a.request.AllArms:
		wanted = available
	case len(listed) == 0 && len(available) > 1:
		wanted = append(wanted, available[:2]...)
	}
	var specs []arm.Spec
	for _, name := range available {
		// Leaving a plugin out costs nothing in the cycle tier.
		if slices.Contains(wanted, name) && (name != results.ArmNone || tier != results.Cycle) {
			specs = append(specs, a.spec(name, plugins...))
		}
	}
	return specs, nil
}

func (a *arms) spec(name string, plugins ...string) arm.Spec {
	spec := arm.Spec{Name: name}
	for _, plugin := range plugins {
		part := arm.Part{Plugin: plugin, Config: a.request.GuestConfig}
		switch {
		case name == results.ArmNone:
			part.Kind = arm.Absent
		case name == results.ArmNative:
			part.Kind, part.Native = arm.Compiled, plugin
		case name == results.ArmExtender:
			part.Kind, part.Native = arm.Extender, plugin
		case slices.Contains(a.catalog.ArmsOf(plugin), name):
			part.Kind, part.Native = arm.Compiled, name
		default:
			part.Kind, part.Guest = arm.Wasm, a.guest(plugin, name)
		}
		spec.Parts = append(spec.Parts, part)
	}
	return spec
}

func (a *arms) guest(plugin, name string) *arm.Guest {
	key := [2]string{plugin, name}
	if a.guests[key] == nil {
		g := &arm.Guest{BuiltIn: true, Limit: a.request.ExtensionPoints}
		if len(g.Limit) == 0 {
			g.Limit = benchmarkPoints()
		}
		if i := slices.IndexFunc(a.request.Guests, func(f GuestFile) bool { return f.Arm == name }); i >= 0 {
			g.BuiltIn, g.File = false, a.request.Guests[i].File
		}
		a.guests[key] = g
	}
	return a.guests[key]
}

// checkAllUsed refuses an --arm that no comparison has.
func (a *arms) checkAllUsed(comparisons []Comparison) error {
	known := []string{results.ArmNative, results.ArmWasm, results.ArmNone, results.ArmExtender}
	for _, name := range a.request.Arms {
		if slices.ContainsFunc(comparisons, func(c Comparison) bool { return slices.Contains(c.Arms, name) }) {
			continue
		}
		switch {
		case name == results.ArmNone && slices.Equal(a.request.Tiers, []results.Tier{results.Cycle}):
			return errors.New("--arm none: leaving a plugin out costs nothing in the cycle tier; use --tier cluster")
		case slices.Contains(known, name):
			return fmt.Errorf("--arm %s: none of the chosen plugins has that arm; `schedbench list` shows which do", name)
		}
		return fmt.Errorf("--arm: %w", yamlfile.Unknown("arm", name, unique(append(known, a.extra(cmp.Or(a.request.Plugins...))...))))
	}
	return nil
}
