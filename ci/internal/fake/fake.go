// Package fake stands in for `schedbench run` in the tests of the gate and of bisect. The test binary
// is that program, and a guest is a few words that say what it costs.
package fake

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/gated"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
)

// These variables steer the program.
const (
	// WasmVariable describes the wasm arm, as a guest's file does that guest: see [Guest].
	WasmVariable = "FAKE_SCHEDBENCH_WASM"
	// LogVariable is a file that gets a line for each run.
	LogVariable = "FAKE_SCHEDBENCH_LOG"
)

// Serve acts as the program and exits, if a gate has started this process. TestMain calls it first.
func Serve() { gated.Serve(run) }

// Build is a --build-command that makes a guest from the file "guest", and writes to the tree as cargo would.
const Build = `! grep broken guest && mkdir target && { printf '\000asm'; cat guest; } >"$OUT"`

// Program returns the path of the program, and a function that lists its runs.
// The test fails if it leaves a temporary file.
func Program(t *testing.T) (path string, runs func() []string) {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	log := filepath.Join(t.TempDir(), "log")
	temp := t.TempDir()
	t.Setenv(LogVariable, log)
	t.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, error %v", left, err)
		}
	})
	return path, func() []string {
		text, _ := os.ReadFile(log)
		return strings.Split(strings.TrimSpace(string(text)), "\n")
	}
}

// Guest is a pod's time in microseconds, and then words for its faults. A word
// that ends in @WORKLOAD holds only there.
type Guest []string

// Has reports whether the guest has a fault in a comparison.
func (g Guest) Has(fault string, c results.Comparison) bool {
	return slices.Contains(g, fault) || slices.Contains(g, fault+"@"+c.Workload)
}

// Pods is the size of every workload.
const Pods = 1000

func run(_ context.Context, args []string) error {
	var r request.Request
	f := pflag.NewFlagSet("run", pflag.ExitOnError)
	option.AddFlags(f, &r, option.Run)
	if err := f.Parse(args); err != nil {
		return err
	}
	guests := map[string]Guest{results.ArmNative: {"10"}, results.ArmWasm: strings.Fields(os.Getenv(WasmVariable))}
	for _, g := range r.Guests {
		text, err := os.ReadFile(g.File)
		if err != nil {
			return err
		}
		guests[g.Arm] = strings.Fields(strings.TrimPrefix(string(text), "\x00asm"))
	}
	workload := cmp.Or(append(r.Workloads, "basic")...)
	c := results.Comparison{
		Tier: r.Tiers[0], Plugin: cmp.Or(append(r.Plugins, "NodeNumber")...), Workload: workload, WorkloadRef: workload, WorkloadSHA256: "1",
		Nodes: 500, Pods: Pods, SampleTime: r.SampleTime, Arms: r.Arms, Rounds: r.Rounds,
	}
	if len(r.Cores) > 0 {
		c.Cores = r.Cores[0]
	}
	name := filepath.Base(r.Out)
	line := fmt.Sprintf("%s %s %s rounds=%d verify=%v fuel=%v footprint=%v cores=%v args=%v pid=%d\n",
		name, c.Tier, workload, r.Rounds, !r.NoVerify, !r.NoFuel, !r.NoFootprint, r.Cores, r.GuestArgs, os.Getpid())
	log, err := os.OpenFile(os.Getenv(LogVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	if _, err := log.WriteString(line); errors.Join(err, log.Close()) != nil {
		return errors.New("cannot write the log")
	}

	record := &results.Run{FormatVersion: results.FormatVersion, Machine: results.Machine{OS: "linux", Arch: "amd64", CPU: "Chip", GOMAXPROCS: 2}}
	for _, arm := range c.Arms {
		switch g := guests[arm]; {
		case g.Has("hang", c):
			time.Sleep(time.Minute)
		case g.Has("crash", c):
			panic("told to crash")
		case g.Has("refuse", c), g.Has("released", c) && c.Tier == results.Scheduler:
			return errors.New("told to refuse")
		case g.Has("released", c) && workload == "churn":
			c.WorkloadSHA256 = "0"
		case g.Has("fail", c):
			return exit.With(exit.Failed, errors.Join(errors.New("told to fail"), os.MkdirAll(r.Out, 0o755)))
		case g.Has("dawdle", c):
			time.Sleep(200 * time.Millisecond)
		case g.Has("disagree", c) && !r.NoVerify:
			record.Failures = []results.Failure{{Comparison: c.ID(), InVerification: true, Disagrees: true, Cause: "verification failed: 9, not 10" + strings.Repeat("\nthe pod", 50)}}
		}
	}
	record.Plan.Comparisons = []results.Comparison{c}
	s, err := store.Create(r.Out, record, r)
	if err != nil {
		return err
	}
	seed := fnv.New64()
	seed.Write([]byte(name))
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	for round := 1; round <= c.Rounds; round++ {
		for _, arm := range c.Arms {
			ask := Ask{IsGuest: arm != results.ArmNative, Fuel: round == 1 && !r.NoFuel, Footprint: !r.NoFootprint}
			err = errors.Join(err, s.AddSample(c.Key(), arm, round, guests[arm].Sample(c, ask, random)))
			if round == 1 && !r.NoProfiles {
				err = errors.Join(err, s.AddProfile(c.Key(), arm, results.GuestProfile, 1, guests[arm].Profile()))
			}
		}
	}
	if len(record.Failures) > 0 {
		err = errors.New(record.Failures[0].Cause)
	}
	return exit.With(exit.Failed, errors.Join(err, s.Finish(), s.Close()))
}

func (g Guest) podTime() float64 {
	microseconds, _ := strconv.ParseFloat(g[0], 64)
	return 1e3 * microseconds
}

// Ask says which figures a sample has, beside those of every sample.
type Ask struct{ IsGuest, Fuel, Footprint bool }

// Sample is what the tiers would give for the guest. Its time is waiting, which burns no fuel, unless it has the word "works".
func (g Guest) Sample(c results.Comparison, ask Ask, random *rand.Rand) *results.Sample {
	noisy := func(v, noise float64) float64 { return v * (1 + noise*random.Float64()) }
	plus := func(fault string, amount float64) float64 {
		if g.Has(fault, c) {
			return amount
		}
		return 0
	}
	s := &results.Sample{Pods: Pods}
	if fit := int(float64(c.SampleTime) / g.podTime()); fit*10 < Pods {
		s.Pods = fit
	}
	mean := noisy(g.podTime(), 0.01) + plus("slow", 1e6)
	rare := plus("rare-pod", 100*g.podTime())
	rarest := plus("rarest-pod", 200*g.podTime())
	first := random.IntN(Pods)
	for pod := first; pod < first+s.Pods; pod++ {
		if pod%200 == 0 {
			mean += rare / float64(s.Pods)
		}
		if pod%Pods == 0 {
			mean += rarest / float64(s.Pods)
		}
	}
	add := func(unit string, value float64) { s.Values = append(s.Values, results.Value{Value: value, Unit: unit}) }
	if c.Tier == results.Scheduler {
		cold := plus("cold", 30e3) // Such a cost does not show in the cycle tier.
		noise := 0.02 + plus("noisy", 0.5)
		add(results.UnitTime, noisy(1e6, noise)+mean+cold)
		add(results.UnitSerialPerPod, noisy(1e6, noise)+mean)
		add(results.UnitP99, noisy(3e6, 0.5)+plus("slow-tail", 10e6))
		add(results.UnitAllocs, noisy(5000, 0.3))
		add(results.UnitThroughput, noisy(300, 0.3))
		if ask.Footprint {
			add(results.UnitResident, noisy(160e6, 0.02)+plus("blob", 200e6)+plus("crumb", 5e6))
			add(results.UnitStartup, noisy(1e9, 0.1)+plus("slow-start", 3e9))
		}
	} else {
		add(results.UnitTime, noisy(mean, plus("noisy", 3)))
		add(results.UnitAllocs, map[bool]float64{true: 19, false: 91}[c.Workload == "basic"])
		for _, at := range []string{"SignPod", "QueueingHint", "Filter", "PostFilter"} {
			// Now and then the process is preempted within a call.
			took := noisy(2e3, 0.2) + plus("slow-"+at, 50e6)
			if at != "Filter" && random.IntN(8) == 0 {
				took += plus("preempted", 20e3)
			}
			s.Points = append(s.Points, results.Latency{Point: at, Count: 200, Mean: took, Percentiles: make([]int64, results.NumPercentiles)})
		}
	}
	if !ask.IsGuest {
		return s
	}
	if ask.Fuel && !g.Has("unmetered", c) {
		add(results.UnitGuestFuel, 1000+plus("works", 4*g.podTime()))
	}
	s.Guest = &results.GuestUsage{}
	if g.Has("reserves", c) {
		s.Guest.Uncalled = []string{"Unreserve"}
	}
	if g.Has("preempts", c) && c.Workload != "preemption" {
		s.Guest.Uncalled = append(s.Guest.Uncalled, "AddPod")
	}
	if !g.Has("released", c) && !g.Has("upstream", c) {
		add(results.UnitGuestBytes, noisy(300, 0.01)+plus("allocates", 300))
		add(results.UnitGuestGrowth, noisy(4, 1)-6+plus("leak", 2048)+plus("drip", 32))
	}
	return s
}

// Profile has a function for each fault, which waits by reading the clock.
func (g Guest) Profile() []byte {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "time", Unit: "nanoseconds"}}}
	for _, word := range append([]string{"work"}, g[1:]...) {
		sample := &profile.Sample{Value: []int64{int64(g.podTime())}}
		for _, name := range []string{"runtime.nanotime", "time.Since", "main." + word, "example.com/sdk.call"} {
			f := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			l := &profile.Location{ID: f.ID, Line: []profile.Line{{Function: f}}}
			p.Function = append(p.Function, f)
			p.Location = append(p.Location, l)
			sample.Location = append(sample.Location, l)
		}
		p.Sample = append(p.Sample, sample)
	}
	var b bytes.Buffer
	_ = p.Write(&b) // A buffer takes every write.
	return b.Bytes()
}
