// Package perf is schedbench as a library: it plans and runs measurements, and
// writes a result folder for the packages reports and ci to read.
//
// Samples are taken in worker processes, which are the calling program started
// again. So main, or TestMain, must call [Init] before it does anything else.
// There it can also add compiled plugins of its own. It then calls [Run].
package perf

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/progress"
	"github.com/schedbench/schedbench/perf/internal/runner"
	"github.com/schedbench/schedbench/perf/internal/supervise"
	"github.com/schedbench/schedbench/perf/internal/worker"
	"github.com/schedbench/schedbench/perf/results"
)

// Native is a compiled scheduler plugin to measure.
type Native struct {
	// Name is what the plugin's Name method returns.
	Name string
	// Twin, if set, is another plugin with the same logic. This one is then an
	// arm of that, called Name. Otherwise it is the native arm of the plugin Name.
	Twin string
	// New gets [Options.GuestConfig], if there is one, as its arguments.
	New frameworkruntime.PluginFactory
}

// catalog is nil until Init.
var catalog *arm.Catalog

var errNoInit = errors.New("perf.Init has not been called; call it first in main or TestMain")

// Init adds compiled plugins to the harness. If this process was started as a
// worker, or by `schedbench gate --package`, Init does that job and does not return.
//
// It panics if a plugin has no factory, or a name that is invalid or taken.
func Init(natives ...Native) {
	c := arm.Catalog{}
	for _, n := range natives {
		taken := append(c.Plugins(), results.ArmNative, results.ArmWasm, results.ArmNone, results.ArmExtender)
		switch err := option.CheckName("a plugin", n.Name); {
		case err != nil:
			panic("perf.Init: " + err.Error())
		case c.IsAdded(n.Name) || slices.Contains(taken, n.Name):
			panic(fmt.Sprintf("perf.Init: the name %s is taken; to compare with that plugin, give yours another Name, and that one as Twin", n.Name))
		case n.New == nil:
			panic(fmt.Sprintf("perf.Init: %s has no New", n.Name))
		}
		c.Added = append(c.Added, arm.Native(n))
	}
	supervise.Serve(func(j job.Job, reporter *job.Reporter) (*job.Result, error) {
		return worker.Do(context.Background(), c, j, reporter)
	})
	catalog = &c
	serveGate(natives)
}

// ErrFailed is in the chain of an error that came from measuring or verifying,
// and not from the options: a failed sample, arms that disagree, a full disk
// or an interruption.
var ErrFailed = errors.New("the measurement failed")

// failed marks an error as [ErrFailed] without changing its text.
type failed struct{ error }

func (f failed) Unwrap() []error { return []error{f.error, ErrFailed} }

func newPlan(o Options) (*plan.Plan, error) {
	if catalog == nil {
		return nil, errNoInit
	}
	return plan.New(o, *catalog)
}

// withRunner calls work with a runner whose workers are all gone when it returns.
func withRunner(ctx context.Context, p *plan.Plan, o Options, work func(*runner.Runner) error) error {
	cache, err := guests.CacheDir()
	if err != nil {
		return err
	}
	supervisor, err := supervise.Start()
	if err != nil {
		return failed{err}
	}
	r := &runner.Runner{
		Plan: p, Workers: supervisor, CacheDir: filepath.Join(cache, "compiled"), Progress: progress.New(o.Progress),
		Limits: supervise.Limits{Stall: o.StallTimeout, Memory: o.MemoryLimit}, Now: awake.Now,
	}
	r.Progress.Reword = func(message string) string { return option.Reword(ctx, optionsName, message) }
	if r.Limits.Memory == 0 {
		r.Limits.Memory = machine.UsableMemory() / 4 * 3
	}
	defer r.Progress.Clear()
	return errors.Join(work(r), supervisor.Close())
}
