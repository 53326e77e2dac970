// Package app is schedbench's command line, for a build of your own that has your compiled
// scheduler plugins. Each is then the arm native of the plugin of its name, which its guests
// are verified against and compared with.
//
//	func main() { app.Main(app.WithPlugin("NoSpot", nospot.New)) }
package app

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/cmd/schedbench/internal/commandline"
	"github.com/schedbench/schedbench/perf"
)

// Option adds something to the command line.
type Option func(*options)

type options struct {
	natives []perf.Native
}

// WithPlugin adds a compiled plugin, as kube-scheduler's function of the same name does.
// name is what the plugin's Name method returns.
//
// If the type of its arguments is in the scheduler's scheme, the factory gets them typed and
// defaulted. So import the package that registers them, as your scheduler's main does.
func WithPlugin(name string, factory frameworkruntime.PluginFactory) Option {
	return func(o *options) { o.natives = append(o.natives, perf.Native{Name: name, New: factory}) }
}

// Main runs the command that the process was started with, and exits. It must be
// the first thing that main does, since workers are the same program started again.
//
// It panics if a plugin has no factory, or a name that is invalid or taken.
func Main(opts ...Option) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	perf.Init(o.natives...)
	var added []string
	for _, native := range o.natives {
		added = append(added, native.Name)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe would end the process at its next write, with the work unfinished.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(int(commandline.Execute(ctx, os.Args[1:], os.Stdout, os.Stderr, added...)))
}
