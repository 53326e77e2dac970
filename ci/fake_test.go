package ci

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
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
)

// The test binary stands in for `schedbench run`. These variables steer it.
const (
	// fakeWasm describes the wasm arm, as a guest's file does that guest: see [fakeGuest].
	fakeWasm = "FAKE_SCHEDBENCH_WASM"
	// fakeLog is a file that gets a line for each run.
	fakeLog = "FAKE_SCHEDBENCH_LOG"
)

func TestMain(m *testing.M) {
	var err error
	switch cmp.Or(append(os.Args[1:], "-")...) {
	case "run":
		err = fakeRun(os.Args[2:])
	case "gate": // For the tests that kill it.
		self, _ := os.Executable()
		_, err = Gate{Schedbench: self, Against: os.Args[2], Base: os.Args[3], Head: os.Args[4]}.Run(context.Background())
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(int(exit.CodeOf(err)))
}

// fakeGuest is a pod's time in microseconds, and then words for its faults. A word
// that ends in @WORKLOAD holds only there.
type fakeGuest []string

func (g fakeGuest) has(fault string, c results.Comparison) bool {
	return slices.Contains(g, fault) || slices.Contains(g, fault+"@"+c.Workload)
}

const fakePods = 1000

func fakeRun(args []string) error {
	var r request.Request
	f := pflag.NewFlagSet("run", pflag.ExitOnError)
	option.AddFlags(f, &r, option.Run)
	f.Bool("no-report", false, "")
	if err := f.Parse(args); err != nil {
		return err
	}
	guests := map[string]fakeGuest{results.ArmNative: {"10"}, results.ArmWasm: strings.Fields(os.Getenv(fakeWasm))}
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
		Nodes: 500, Pods: fakePods, SampleTime: r.SampleTime, Arms: r.Arms, Rounds: r.Rounds,
	}
	name := filepath.Base(r.Out)
	line := fmt.Sprintf("%s %s %s rounds=%d verify=%v args=%v pid=%d\n", name, c.Tier, workload, r.Rounds, !r.NoVerify, r.GuestArgs, os.Getpid())
	log, err := os.OpenFile(os.Getenv(fakeLog), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	if _, err := log.WriteString(line); errors.Join(err, log.Close()) != nil {
		return errors.New("cannot write the log")
	}

	run := &results.Run{FormatVersion: results.FormatVersion, Machine: results.Machine{OS: "linux", Arch: "amd64", CPU: "Chip", GOMAXPROCS: 2}}
	for _, arm := range c.Arms {
		switch g := guests[arm]; {
		case g.has("hang", c):
			time.Sleep(time.Minute)
		case g.has("refuse", c), g.has("released", c) && c.Tier == results.Scheduler:
			return errors.New("told to refuse")
		case g.has("released", c) && workload == "churn":
			c.WorkloadSHA256 = "0"
		case g.has("fail", c):
			return exit.With(exit.Failed, errors.Join(errors.New("told to fail"), os.MkdirAll(r.Out, 0o755)))
		case g.has("disagree", c):
			run.Failures = []results.Failure{{Comparison: c.ID(), Cause: "verification failed: 9, not 10" + strings.Repeat("\nthe pod", 50)}}
		}
	}
	run.Plan.Comparisons = []results.Comparison{c}
	s, err := store.Create(r.Out, run, r)
	if err != nil {
		return err
	}
	seed := fnv.New64()
	seed.Write([]byte(name))
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	for round := 1; round <= c.Rounds; round++ {
		for _, arm := range c.Arms {
			err = errors.Join(err, s.AddSample(c.Key(), arm, round, guests[arm].sample(c, arm != results.ArmNative, random)))
			if round == 1 && !r.NoProfiles {
				err = errors.Join(err, s.AddProfile(c.Key(), arm, results.GuestProfile, 1, guests[arm].profile()))
			}
		}
	}
	if len(run.Failures) > 0 {
		err = errors.New(run.Failures[0].Cause)
	}
	return exit.With(exit.Failed, errors.Join(err, s.Finish(), s.Close()))
}

func (g fakeGuest) podTime() float64 {
	microseconds, _ := strconv.ParseFloat(g[0], 64)
	return 1e3 * microseconds
}

// sample is what the tiers would give for the guest.
func (g fakeGuest) sample(c results.Comparison, isGuest bool, random *rand.Rand) *results.Sample {
	noisy := func(v, noise float64) float64 { return v * (1 + noise*random.Float64()) }
	plus := func(fault string, amount float64) float64 {
		if g.has(fault, c) {
			return amount
		}
		return 0
	}
	s := &results.Sample{Pods: fakePods}
	if fit := int(float64(c.SampleTime) / g.podTime()); fit*10 < fakePods {
		s.Pods = fit
	}
	mean := noisy(g.podTime(), 0.01) + plus("slow", 1e6)
	rare, rarest, first := plus("rare-pod", 100*g.podTime()), plus("rarest-pod", 200*g.podTime()), random.IntN(fakePods)
	for pod := first; pod < first+s.Pods; pod++ {
		if pod%200 == 0 {
			mean += rare / float64(s.Pods)
		}
		if pod%fakePods == 0 {
			mean += rarest / float64(s.Pods)
		}
	}
	add := func(unit string, value float64) { s.Values = append(s.Values, results.Value{Value: value, Unit: unit}) }
	if c.Tier == results.Scheduler {
		add(results.UnitTime, noisy(1e6, 0.05)+mean)
		add(results.UnitP99, noisy(3e6, 0.5)+plus("slow-tail", 10e6))
		add(results.UnitAllocs, noisy(5000, 0.3))
		add(results.UnitThroughput, noisy(300, 0.3))
		add(results.UnitStartup, noisy(100*g.podTime()*g.podTime(), 2))
	} else {
		add(results.UnitTime, mean)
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
	if !isGuest {
		return s
	}
	s.Guest = &results.GuestUsage{}
	if g.has("reserves", c) {
		s.Guest.Uncalled = []string{"Unreserve"}
	}
	if g.has("preempts", c) && c.Workload != "preemption" {
		s.Guest.Uncalled = append(s.Guest.Uncalled, "AddPod")
	}
	if !g.has("released", c) && !g.has("upstream", c) {
		add(results.UnitGuestBytes, noisy(300, 0.01)+plus("allocates", 300))
		add(results.UnitGuestGrowth, noisy(4, 1)-6+plus("leak", 2048)+plus("drip", 32))
	}
	return s
}

// profile has a function for each fault, which waits by reading the clock.
func (g fakeGuest) profile() []byte {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "time", Unit: "nanoseconds"}}}
	for _, word := range append([]string{"work"}, g[1:]...) {
		sample := &profile.Sample{Value: []int64{int64(g.podTime())}}
		for _, name := range []string{"runtime.nanotime", "time.Since", "main." + word, "example.com/sdk.call"} {
			f := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			l := &profile.Location{ID: f.ID, Line: []profile.Line{{Function: f}}}
			p.Function, p.Location, sample.Location = append(p.Function, f), append(p.Location, l), append(sample.Location, l)
		}
		p.Sample = append(p.Sample, sample)
	}
	var b bytes.Buffer
	_ = p.Write(&b) // A buffer takes every write.
	return b.Bytes()
}
