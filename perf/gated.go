package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/results"
)

// serveGate has a program that the gate has built act as `schedbench run` for its own plugins, and exit.
func serveGate(natives []Native) {
	if os.Getenv(build.GateVariable) == "" {
		return
	}
	ctx, stop := signal.NotifyContext(option.FromCommandLine(context.Background()), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	o, err := gatedOptions(natives, os.Args[1:])
	if err == nil {
		_, err = Run(ctx, o)
	}
	stop()
	if errors.Is(err, ErrFailed) {
		err = exit.With(exit.Failed, err)
	}
	if err != nil {
		fmt.Fprintln(tty.Text(os.Stderr), err)
	}
	os.Exit(int(exit.CodeOf(err)))
}

// gatedOptions reads the gate's flags, and adds the program's plugins and their arms.
func gatedOptions(natives []Native, args []string) (Options, error) {
	o := Options{Progress: os.Stderr}
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	option.AddFlags(flags, &o, option.Run)
	if err := flags.Parse(args); err != nil {
		return o, fmt.Errorf("%w; the program's schedbench is older than the gate's", err)
	}
	if len(natives) == 0 {
		return o, errors.New("the program gives perf.Init no plugin, so there is nothing to gate")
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
