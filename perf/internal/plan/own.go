package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// This file matches the user's own guests and compiled plugins to the plugins that are measured.

// HowToAddNative ends each message about a compiled plugin that this program lacks.
const HowToAddNative = `for a compiled plugin of your own, build schedbench with app.Main(app.WithPlugin(NAME, New)), ` +
	`as in "From a compiled plugin to a guest" (docs/porting.md)`

// hintAt returns what to add to an error about an arm that a plugin lacks.
func hintAt(armName string) string {
	if armName == results.ArmNative {
		return "; " + HowToAddNative
	}
	return ""
}

// withPlugins returns the guests, each with the one of the measured plugins that it is an arm of.
func withPlugins(guests []request.Guest, plugins []string) ([]request.Guest, error) {
	guests = slices.Clone(guests)
	for i, g := range guests {
		switch {
		case slices.Contains(plugins, g.Plugin):
		case g.Plugin != "":
			return nil, fmt.Errorf("--guest %s:%s: that plugin is not measured, only %s; add --plugin %[1]s", g.Plugin, g.Arm, human.And(plugins))
		case len(plugins) == 1:
			guests[i].Plugin = plugins[0]
		default:
			return nil, errors.New("--guest needs one --plugin to say what the guest does: the plugin that it is a port of, or a name of your own; " +
				"with several plugins, say whose each guest is, as in --guest PLUGIN:" + g.Arm + "=FILE")
		}
	}
	return guests, nil
}

// guestFlag is the value of --guest that would give a plugin an arm.
func (a *arms) guestFlag(plugin, armName string) string {
	if a.several {
		return plugin + ":" + armName + "=FILE"
	}
	return armName + "=FILE"
}

// brought lists the arms that the user brought for any of the plugins.
func (a *arms) brought(plugins []string) (names []string) {
	for _, plugin := range plugins {
		names = append(names, a.extra(plugin)...)
	}
	return unique(names)
}

func (a *arms) withoutNative(plugins []string) []string {
	return slices.DeleteFunc(slices.Clone(plugins), func(plugin string) bool { return slices.Contains(a.natives, plugin) })
}

// common lists the arms that all the plugins have, the reference first. If that
// leaves none of the arms that the user brought, it says which guest is missing.
func (a *arms) common(plugins []string) ([]string, error) {
	together := strings.Join(plugins, "+")
	brought := a.brought(plugins)
	var common, gaps []string
	for i, plugin := range plugins {
		if slices.Contains(plugins[:i], plugin) {
			return nil, fmt.Errorf("%s names %s twice; name it once", together, plugin)
		}
		own, err := a.available(plugin)
		if err != nil {
			return nil, err
		}
		if !a.isControl(results.ArmControl) && !slices.Contains(a.extra(plugin), results.ArmControl) {
			// The name is that of another plugin's guest.
			own = slices.DeleteFunc(own, func(name string) bool { return name == results.ArmControl })
		}
		if i == 0 {
			common = own
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(own, name) })
		for _, name := range brought {
			isWanted := len(a.request.Arms) == 0 || slices.Contains(a.request.Arms, name) || !a.catalog.IsAdded(name)
			if isWanted && !slices.Contains(own, name) {
				gaps = append(gaps, fmt.Sprintf("%s has no arm %s, since %s has none; give it one as --guest %s", together, name, plugin, a.guestFlag(plugin, name)))
			}
		}
	}
	anyLeft := slices.ContainsFunc(brought, func(name string) bool { return slices.Contains(common, name) })
	hasGuests := slices.ContainsFunc(a.request.Guests, func(g request.Guest) bool { return slices.Contains(plugins, g.Plugin) })
	if len(gaps) > 0 && !anyLeft && (hasGuests || len(a.request.Arms) == 0) {
		return nil, errors.New(gaps[0])
	}
	a.notes = append(a.notes, gaps...)

	reference := results.ReferenceArm(common)
	return unique(append([]string{reference}, common...)), nil
}

// checkGuestsUsed refuses a guest that no comparison runs. The run would look as if it had been measured.
func (p *Plan) checkGuestsUsed() error {
	for _, g := range p.arms.request.Guests {
		if !slices.ContainsFunc(p.ComparisonsOf(g.Plugin), func(c Comparison) bool { return slices.Contains(c.Arms, g.Arm) }) {
			reasons := strings.Join(append([]string{""}, p.Notes...), "\n  ")
			return fmt.Errorf("--guest: no comparison would run the guest %s of %s; leave it out, or mend what keeps it out%s", g.Arm, g.Plugin, reasons)
		}
	}
	return nil
}

// noteMissingNatives warns where the user is likely to expect a native arm that there is not.
func (p *Plan) noteMissingNatives() {
	for _, c := range p.Comparisons {
		plugins := c.Plugins()
		for _, name := range p.arms.withoutNative(plugins) {
			if near := yamlfile.Nearest(name, p.arms.natives); near != "" {
				p.note("%s is taken as a plugin of your own, with no native arm to verify or compare with; did you mean --plugin %s?", name, near)
			} else if len(plugins) > 1 {
				p.note("%s has no native arm, since %s has none; %s", c.Plugin, name, HowToAddNative)
			}
		}
	}
}
