package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/plugin"
)

// setArgs gives the guests of an arm their plugin arguments. A guest is verified
// and described once, so it must have the same in every comparison.
func (a *arms) setArgs(spec arm.Spec, all []request.GuestArg) error {
	for _, part := range spec.Parts {
		given := a.givenTo(part.Plugin, spec.Name, all)
		switch g := part.Guest; {
		case g == nil:
		case g.Given == nil:
			args, err := decodeArgs(given)
			if err != nil {
				return fmt.Errorf("--guest-arg: %w", err)
			}
			// Beside the user's own guest, --guest-config is for that, and for any compiled plugin that takes it.
			notItsOwn := g.BuiltIn && len(a.request.Guests) > 0 && !a.catalog.IsOutOfTree(part.Plugin)
			if _, set := given["guestConfig"]; !set && !notItsOwn {
				args.GuestConfig = a.request.GuestConfig
			}
			if g.BuiltIn && part.TakesInTreeArgs() && args.GuestConfig != "" {
				return fmt.Errorf("the built-in guest of %s takes no configuration of its own, since it must decide as the in-tree plugin does; give both their arguments in a --scheduler-config", part.Plugin)
			}
			if len(args.ExtensionPoints) == 0 {
				args.ExtensionPoints = a.request.ExtensionPoints
			}
			if len(args.ExtensionPoints) == 0 {
				args.ExtensionPoints = point.Benchmarked()
			}
			if g.BuiltIn {
				// The user's watch adds to these, since the guest does not load without them.
				args.Watch = unique(append(builtin.Watch(part.Plugin), args.Watch...))
			}
			g.Args = args
			g.Given = given
		case !maps.Equal(g.Given, given):
			return fmt.Errorf("the arm %s of %s has other guestArgs in an earlier item; give it the same in all, or use two suites", spec.Name, part.Plugin)
		}
	}
	return nil
}

// givenTo returns the arguments that are for one guest, by their keys. The narrower of two counts.
func (a *arms) givenTo(plugin, armName string, all []request.GuestArg) map[string]string {
	given := map[string]string{}
	maps.Copy(given, a.configuredArgs)
	for _, scope := range []request.GuestArg{{}, {Arm: armName}, {Plugin: plugin, Arm: armName}} {
		for _, arg := range all {
			if arg.Plugin == scope.Plugin && arg.Arm == scope.Arm {
				given[arg.Key] = arg.Value
			}
		}
	}
	return given
}

// checkConfig refuses a --guest-config that is not of the type that an arm's plugin takes.
func (a *arms) checkConfig(spec arm.Spec) error {
	for _, part := range spec.Parts {
		name := cmp.Or(part.Native, part.Plugin)
		if !a.catalog.IsAdded(name) {
			continue
		}
		if err := arm.CheckArgs(name, part.Config); err != nil {
			return fmt.Errorf("--guest-config: %w", err)
		}
	}
	return nil
}

// decodeArgs reads each value as its field's type needs: a text as it is, a list
// in YAML or with commas alone, and anything else as YAML.
func decodeArgs(given map[string]string) (args plugin.Args, err error) {
	kinds := map[string]reflect.Kind{}
	for field := range reflect.TypeFor[plugin.Args]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kinds[key] = field.Type.Kind()
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		var encoded json.RawMessage
		switch value, kind := given[key], kinds[key]; {
		case key == "guestURL":
			return args, fmt.Errorf("%s cannot be set; name the file with --guest", key)
		case kind == reflect.Invalid:
			return args, yamlfile.Unknown("plugin argument", key, slices.Sorted(maps.Keys(kinds)))
		case value == "" && kind != reflect.String:
			return args, fmt.Errorf("%s has no value", key)
		case kind == reflect.String:
			encoded, err = json.Marshal(value)
		case kind == reflect.Slice && !strings.HasPrefix(value, "["):
			encoded, err = json.Marshal(strings.Split(value, ","))
		default:
			encoded, err = yaml.YAMLToJSON([]byte(value))
		}
		var object []byte
		if err == nil {
			object, err = json.Marshal(map[string]json.RawMessage{key: encoded})
		}
		if err == nil {
			err = args.Decode(object)
		}
		if err != nil {
			return args, fmt.Errorf("%s cannot be %q: %w", key, given[key], err)
		}
	}
	return args, option.CheckPoints("extensionPoints", args.ExtensionPoints)
}

// checkArgsUsed refuses an argument that no guest gets, which would be measured as if it were in effect.
func checkArgsUsed(args []request.GuestArg, comparisons []Comparison) error {
	var guestArms []string
	pluginsOf := map[string][]string{}
	for _, c := range comparisons {
		for _, spec := range c.Specs {
			for _, part := range spec.Parts {
				if part.Kind == arm.Wasm {
					guestArms = append(guestArms, spec.Name)
					pluginsOf[spec.Name] = append(pluginsOf[spec.Name], part.Plugin)
				}
			}
		}
	}
	for _, arg := range args {
		switch {
		case len(guestArms) == 0:
			return fmt.Errorf("--guest-arg %s: none of the chosen arms runs a guest", arg.Key)
		case arg.Arm != "" && !slices.Contains(guestArms, arg.Arm):
			return fmt.Errorf("--guest-arg %s: %w", arg.Key, yamlfile.Unknown("guest arm", arg.Arm, unique(guestArms)))
		case arg.Plugin != "" && !slices.Contains(pluginsOf[arg.Arm], arg.Plugin):
			return fmt.Errorf("--guest-arg %s: the arm %s: %w", arg.Key, arg.Arm, yamlfile.Unknown("plugin", arg.Plugin, unique(pluginsOf[arg.Arm])))
		}
	}
	return nil
}
