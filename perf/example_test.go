package perf_test

import (
	"context"
	"log"
	"os"
	"path/filepath"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports"
)

// noSpot keeps pods off spot nodes.
type noSpot struct{}

func (noSpot) Name() string { return "NoSpot" }

func (noSpot) Filter(_ context.Context, _ fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if node.Node().Labels["capacity"] == "spot" {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) were spot nodes")
	}
	return nil
}

// This is the whole main function of a program that compares its own compiled
// plugin with a wasm build of it.
func Example() {
	perf.Init(perf.Native{
		Name: "NoSpot",
		New:  func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return noSpot{}, nil },
	})
	dir, err := perf.Run(context.Background(), perf.Options{
		Plugins:  []string{"NoSpot"},
		Guests:   []perf.Guest{{Arm: "wasm", File: "nospot.wasm"}},
		Progress: os.Stderr,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := results.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	if err := reports.WriteHTMLFile(filepath.Join(dir, results.ReportFile), result); err != nil {
		log.Fatal(err)
	}
}
