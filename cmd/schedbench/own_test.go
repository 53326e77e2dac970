package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"

	"github.com/schedbench/schedbench/cmd/schedbench/app"
	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/results"
)

// asOwnBuild has the test binary act as a user's build of schedbench, with the plugin Cordon.
const asOwnBuild = "SCHEDBENCH_TEST_AS_OWN_BUILD"

// cordon is NodeUnschedulable under another name, so that the built-in guest is a port of it.
type cordon struct {
	*nodeunschedulable.NodeUnschedulable
}

func (cordon) Name() string { return "Cordon" }

func ownMain() {
	app.Main(app.WithPlugin("Cordon", func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		original, err := nodeunschedulable.New(ctx, args, handle, feature.Features{})
		if err != nil {
			return nil, err
		}
		return cordon{original.(*nodeunschedulable.NodeUnschedulable)}, nil
	}))
}

// ownBuild runs a command line of that build, which must succeed, and returns its output.
func ownBuild(t *testing.T, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: starts workers")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(cmd.Environ(), asOwnBuild+"=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("schedbench %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestAUsersBuildComparesASumOfPluginsWithTheirGuests(t *testing.T) {
	t.Parallel()
	contains(t, ownBuild(t, "__complete", "run", "--plugin", ""), "Cordon\n")
	guest, err := builtin.File(t.Context(), "NodeUnschedulable", results.ArmWasm)
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "result")
	ownBuild(t, quickRun(out, "--plugin", "Cordon+NodeNumber", "--guest", "Cordon:wasm="+guest, "--workload", "cordoned",
		"--rounds", "1", "--no-fuel", "--no-placements", "--no-report")...)
	folder, err := results.OpenFolder(out)
	if err != nil {
		t.Fatal(err)
	}
	run := folder.Run
	if arms := run.Plan.Comparisons[0].Arms; !slices.Equal(arms, []string{results.ArmNative, results.ArmWasm}) || len(run.Finished) != 2 {
		t.Errorf("the arms %q have the samples %+v", arms, run.Finished)
	}
	if v := run.Verification; v.Answers == 0 || len(v.Unverified) > 0 || len(run.Guests) != 2 || run.Guests[0].File != guest {
		t.Errorf("the guests %+v were verified as %+v", run.Guests, v)
	}
}
