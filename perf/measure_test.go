package perf_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
)

// small returns the options of a one-round run of a plugin's native arm.
func small(t *testing.T, tier results.Tier, plugins ...string) perf.Options {
	if testing.Short() {
		t.Skip("slow: starts workers")
	}
	o := perf.Options{
		Tiers: []results.Tier{tier}, Plugins: plugins, Arms: []string{results.ArmNative}, Nodes: []int{20},
		Rounds: 1, Pods: 40, WarmupPods: 4, SampleTime: 20 * time.Millisecond, NoProfiles: true, NoFuel: true, Out: filepath.Join(t.TempDir(), "result"),
	}
	if tier.Info().Pinned {
		o.Cores = []results.Cores{results.AllCores}
	}
	return o
}

func mustRun(t *testing.T, o perf.Options) *results.Folder {
	t.Helper()
	dir, err := perf.Run(t.Context(), o)
	if dir == "" {
		t.Fatal(err)
	}
	folder := openFolder(t, dir)
	if err != nil {
		t.Fatalf("%v\n%+v", err, folder.Run.Failures)
	}
	return folder
}

func openFolder(t *testing.T, dir string) *results.Folder {
	t.Helper()
	folder, err := results.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func sampleOf(t *testing.T, folder *results.Folder, arm string) *results.Sample {
	t.Helper()
	i := slices.IndexFunc(folder.Run.Finished, func(ref results.SampleRef) bool { return ref.Arm == arm })
	if i < 0 {
		t.Fatalf("no sample of %s in %+v", arm, folder.Run.Finished)
	}
	sample, err := folder.Sample(folder.Run.Finished[i])
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func valueOf(t *testing.T, s *results.Sample, unit string) float64 {
	t.Helper()
	i := slices.IndexFunc(s.Values, func(v results.Value) bool { return v.Unit == unit })
	if i < 0 {
		t.Fatalf("no %s in %v", unit, s.Values)
	}
	return s.Values[i].Value
}

func pointOf(t *testing.T, s *results.Sample, point string) results.Latency {
	t.Helper()
	i := slices.IndexFunc(s.Points, func(l results.Latency) bool { return l.Point == point })
	if i < 0 {
		t.Fatalf("the sample has no point %s", point)
	}
	return s.Points[i]
}

func profileOf(t *testing.T, folder *results.Folder, arm string, kind results.ProfileKind) (*profile.Profile, int) {
	t.Helper()
	i := slices.IndexFunc(folder.Run.Profiles, func(p results.Profile) bool { return p.Arm == arm && p.Kind == kind })
	if i < 0 {
		t.Fatalf("no %s profile of %s in %+v", kind, arm, folder.Run.Profiles)
	}
	data, err := os.ReadFile(filepath.Join(folder.Dir, folder.Run.Profiles[i].File))
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	return p, folder.Run.Profiles[i].Pods
}

func within5Percent(t *testing.T, what string, got, truth float64) {
	t.Helper()
	if math.Abs(got-truth) > 0.05*truth {
		t.Errorf("%s is %g, and the truth is %g", what, got, truth)
	}
}

func TestCycleTierMatchesInjectedDelays(t *testing.T) {
	t.Parallel()
	sample := sampleOf(t, mustRun(t, small(t, results.Cycle, "Delay")), results.ArmNative)
	permit := pointOf(t, sample, "Permit")
	postBind := pointOf(t, sample, "PostBind")
	if permit.Count != sample.Pods || permit.Percentiles[0] < int64(shortDelay) {
		t.Errorf("Permit ran %d times for %d pods, the shortest in %d ns; want once each, and at least %s", permit.Count, sample.Pods, permit.Percentiles[0], shortDelay)
	}
	if total := valueOf(t, sample, results.UnitTime); math.Abs(total-permit.Mean-postBind.Mean) > 1 {
		t.Errorf("a pod takes %g ns, but its points take %g and %g", total, permit.Mean, postBind.Mean)
	}
}

func TestCycleTierCountsOnlyThePluginsAllocations(t *testing.T) {
	t.Parallel()
	o := small(t, results.Cycle, "Allocate")
	o.NoProfiles = false
	folder := mustRun(t, o)
	nodes := o.Nodes[0]
	sample := sampleOf(t, folder, results.ArmNative)
	if got := valueOf(t, sample, results.UnitAllocs); got != float64(nodes) {
		t.Errorf("%g allocs/op, want one for each of %d nodes", got, nodes)
	}
	within5Percent(t, "B/op", valueOf(t, sample, results.UnitBytes), float64(nodes*allocationSize))

	allocs, pods := profileOf(t, folder, results.ArmNative, results.AllocsProfile)
	var objects int64
	for _, s := range allocs.Sample {
		objects += s.Value[0]
	}
	within5Percent(t, "the profile's objects for each pod", float64(objects)/float64(pods), float64(nodes))
}

func TestGuestProfileNamesTheGuestsFunctions(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds and profiles a guest")
	}
	t.Parallel()
	o := small(t, results.Cycle, "ImageLocality")
	o.Arms = []string{results.ArmWasm}
	o.NoProfiles = false
	guest, _ := profileOf(t, mustRun(t, o), results.ArmWasm, results.GuestProfile)
	if !slices.ContainsFunc(guest.Function, func(f *profile.Function) bool { return strings.HasPrefix(f.Name, "main.(*ImageLocality).Score") }) {
		t.Errorf("no Score among the %d functions of the guest profile", len(guest.Function))
	}
}
