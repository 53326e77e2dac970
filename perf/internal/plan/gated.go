package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

// GatedRequest reads the gate's flags. Unless they name the arms, it adds the program's plugins and theirs.
func GatedRequest(natives []arm.Native, args []string) (request.Request, error) {
	o := request.Request{Progress: os.Stderr}
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	option.AddFlags(flags, &o, option.Run)
	if err := flags.Parse(args); err != nil {
		return o, fmt.Errorf("%w; the program's schedbench is older than the gate's", err)
	}
	if len(o.Arms) > 0 {
		return o, nil
	}
	if len(natives) == 0 {
		return o, errors.New("the program gives app.Main or perf.Init no plugin, so there is nothing to gate")
	}
	all := len(o.Plugins) == 0
	o.Arms = []string{results.ArmNative}
	for _, n := range natives {
		plugin := cmp.Or(n.Twin, n.Name)
		// A plugin with a twin is measured as an arm of that.
		if i := slices.Index(o.Plugins, n.Name); i >= 0 {
			o.Plugins[i] = plugin
		} else if all && !slices.Contains(o.Plugins, plugin) {
			o.Plugins = append(o.Plugins, plugin)
		}
		if slices.Contains(o.Plugins, n.Twin) {
			o.Arms = append(o.Arms, n.Name)
		}
	}
	return o, nil
}
