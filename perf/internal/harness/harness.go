// Package harness does the work of the commands that start workers or write workloads: [Run], [Verify],
// [Inspect], [List] and [Import]. It joins the plan to the runner and the store. Package perf is its public face.
package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/gated"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testcluster"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/progress"
	"github.com/schedbench/schedbench/perf/internal/runner"
	"github.com/schedbench/schedbench/perf/internal/supervise"
	"github.com/schedbench/schedbench/perf/internal/worker"
)

// catalog is nil until Init.
var catalog *arm.Catalog

var errNoInit = errors.New("perf.Init has not been called; call it first in main or TestMain")

// Init makes the catalog of compiled plugins, with a program's own. If this process was
// started as a worker or etcd, or by the gate, Init does that job and does not return.
func Init(natives []arm.Native) error {
	c := arm.Catalog{}
	for _, n := range natives {
		if err := checkNative(c, n); err != nil {
			return err
		}
		c.Added = append(c.Added, n)
	}
	testcluster.ServeEtcdIfAsked()
	supervise.Serve(func(j job.Job, reporter *job.Reporter) (*job.Result, error) {
		return worker.Do(context.Background(), c, j, reporter)
	})
	catalog = &c
	gated.Serve(runForGate)
	return nil
}

func checkNative(c arm.Catalog, n arm.Native) error {
	taken := append(c.Plugins(), results.ArmNative, results.ArmWasm, results.ArmNone, results.ArmExtender)
	switch {
	case c.IsAdded(n.Name) || slices.Contains(taken, n.Name):
		return fmt.Errorf("the name %s is taken; to compare with that plugin, give yours another name, and give it to perf.Init with that one as its Twin", n.Name)
	case n.New == nil:
		return fmt.Errorf("%s has no New", n.Name)
	}
	return option.CheckName("a plugin", n.Name)
}

// failed marks an error as one that came from measuring or verifying, and not from the request.
func failed(err error) error { return exit.With(exit.Failed, err) }

func newPlan(o request.Request) (*plan.Plan, error) {
	if catalog == nil {
		return nil, errNoInit
	}
	return plan.New(o, *catalog)
}

// withRunner calls work with a runner whose workers are all gone when it returns.
func withRunner(ctx context.Context, p *plan.Plan, o request.Request, work func(*runner.Runner) error) error {
	cache, err := builtin.CacheDir()
	if err != nil {
		return err
	}
	supervisor, err := supervise.Start()
	if err != nil {
		return failed(err)
	}
	r := &runner.Runner{
		Plan: p, Workers: supervisor, CacheDir: filepath.Join(cache, "compiled"), Progress: progress.New(o.Progress),
		Limits: supervise.Limits{Stall: o.StallTimeout, Memory: o.MemoryLimit}, Now: awake.Now,
	}
	if r.Limits.Memory == 0 {
		r.Limits.Memory = machine.UsableMemory() / 4 * 3
	}
	defer r.Progress.Clear()
	return errors.Join(work(r), supervisor.Close())
}
