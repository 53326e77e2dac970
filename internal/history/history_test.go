package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
)

// over analyses n commits with the benchmark text that each gives.
func over(t *testing.T, n int, text func(commit int) string) *History {
	entries := make([]Entry, n)
	for i := range entries {
		entries[i].Runs = [][]Figure{Figures(resultOf(t, text(i)))}
	}
	return Analyze(entries)
}

func describe(changes []Change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%s %s at %d: %.2f, worse %v", c.Series.Name, c.Series.Unit, c.First, c.Size.Center, c.Worse()))
	}
	return lines
}

func TestANewMachineIsNoChange(t *testing.T) {
	h := over(t, 20, func(i int) string {
		speed := 1 + i/10
		wasm := 200 + 50*(i/15)
		return fmt.Sprintf("cpu: Chip %d\nBenchmarkPlain 1 %d ns/op %d allocs/op\nBenchmarkP/arm=native 1 %d ns/op\nBenchmarkP/arm=wasm 1 %d ns/op\n",
			speed, 100*speed, i/10, 100*speed, wasm*speed)
	})
	if got, want := describe(h.Changes), []string{"Plain allocs/op at 10: +Inf, worse true", "P/arm=wasm ns/op at 15: 0.25, worse true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if c := h.Changes[0]; c.Before != 0 || c.After != 1 {
		t.Errorf("the count went from %v to %v", c.Before, c.After)
	}
	if want := []Break{{10, Setting{Machine: "Chip 1, GOMAXPROCS 1"}, Setting{Machine: "Chip 2, GOMAXPROCS 1"}, 1}}; !slices.Equal(h.Breaks, want) {
		t.Errorf("got %v, want %v", h.Breaks, want)
	}
}

func TestANewMethodIsNoChange(t *testing.T) {
	h := over(t, 20, func(i int) string {
		const line = "BenchmarkCycle/plugin=P/workload=w/nodes=1/arm="
		method := 1 + i/10
		return fmt.Sprintf("pkg: schedbench\nschedbench-method: %d\n%snative 1 100 ns/op\n%[2]swasm 1 %d ns/op\n", method, line, 200*method)
	})
	if want := []Break{{10, Setting{Method: 1}, Setting{Method: 2}, 1}}; len(h.Changes) > 0 || !slices.Equal(h.Breaks, want) {
		t.Errorf("got the changes %q and the breaks %v, want only %v", describe(h.Changes), h.Breaks, want)
	}
}

func TestOtherCoresOrCompilersAreNoChange(t *testing.T) {
	const name = "Scheduler/plugin=P/workload=w/nodes=1"
	for what, c := range map[string]struct {
		procs         int
		host, guest   string
		wantSegmented []string
	}{
		"cores":            {4, "go1.26", "Go go1.26", []string{"ns/op"}},
		"the program's Go": {2, "go1.27", "Go go1.26", []string{"ns/op"}},
		"the guest's Go":   {2, "go1.26", "Go go1.27", []string{"ns/op", "guest-fuel/op"}},
	} {
		figures := func(procs int, host, guest string, cost int) [][]Figure {
			r := resultOf(t, fmt.Sprintf("Benchmark%s/arm=native-%d 1 100 ns/op\nBenchmark%[1]s/arm=wasm-%[2]d 1 %d ns/op 5000 guest-fuel/op\n", name, procs, cost))
			r.Folders = []*results.Folder{{Run: &results.Run{
				Plan:     results.Plan{Comparisons: []results.Comparison{{Tier: results.Scheduler, Plugin: "P", Workload: "w", Nodes: 1}}},
				Versions: results.Versions{Go: host},
				Guests:   []results.Guest{{Plugin: "P", Arm: results.ArmWasm, BuiltWith: guest}},
			}}}
			return [][]Figure{Figures(r)}
		}
		before := slices.Repeat([]Entry{{Runs: figures(2, "go1.26", "Go go1.26", 120)}}, 10)
		after := slices.Repeat([]Entry{{Runs: figures(c.procs, c.host, c.guest, 150)}}, 10)
		h := Analyze(append(before, after...))
		var segmented []string
		for _, s := range h.Series {
			if s.BreaksAt(10) {
				segmented = append(segmented, s.Unit)
			}
		}
		if len(h.Changes) > 0 || !slices.Equal(segmented, c.wantSegmented) {
			t.Errorf("%s: got the changes %q, and new segments in %q", what, describe(h.Changes), segmented)
		}
	}
}

func TestASeriesIsFollowedWhenItGainsANamesake(t *testing.T) {
	text := func(i int) string {
		cart := fmt.Sprintf("pkg: shop/cart\nBenchmarkEncode-4 1 %d ns/op\n", 100+50*(i/6))
		if i < 6 {
			return cart
		}
		return cart + "pkg: shop/stock\nBenchmarkEncode-4 1 30 ns/op\n"
	}
	want := []string{"Encode/pkg=shop:cart ns/op at 6: 0.50, worse true"}
	h := over(t, 12, text)
	if got := describe(h.Changes); !slices.Equal(got, want) || h.renamings() != nil {
		t.Errorf("got %q and %q, want %q", got, h.renamings(), want)
	}
	if s := h.Find(results.NewRow("Encode", "ns/op"), results.Origin{Name: "Encode", Package: "shop/cart", Procs: 4}); s != h.Changes[0].Series {
		t.Errorf("a result without the namesake finds %+v", s)
	}

	// The first runs are of format 1.
	entries := make([]Entry, 12)
	for i := range entries {
		entries[i].Runs = [][]Figure{Figures(resultOf(t, text(i)))}
		if f := &entries[i].Runs[0][0]; i < 5 {
			f.Package = ""
			f.Cores = 0
		}
	}
	if h := Analyze(entries); !slices.Equal(describe(h.Changes), want) || h.Breaks != nil {
		t.Errorf("after an upgrade: got %q and the breaks %v", describe(h.Changes), h.Breaks)
	}
}

func TestABenchmarkThatMayHaveBeenRenamedIsMentioned(t *testing.T) {
	h := over(t, 6, func(i int) string { return fmt.Sprintf("Benchmark%c 1 100 ns/op\n", 'A'+i/3) })
	if got := h.renamings(); len(got) != 1 || !strings.Contains(got[0], "B starts at , where A has ended") {
		t.Errorf("got %q", got)
	}
}

func TestAStepAtTheThirdCommitIsListedAndGated(t *testing.T) {
	h := over(t, 12, func(i int) string { return fmt.Sprintf("BenchmarkA 1 %d allocs/op\n", 4+5*min(i/2, 1)) })
	if got, want := describe(h.Unconfirmed), []string{"A allocs/op at 2: 1.25, worse true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if d, _ := h.Series[0].Drift(Proposal{}); math.Abs(d.Change-1.25) > 1e-9 || d.P != 0 {
		t.Errorf("its drift is %+v", d)
	}
}

func TestMachinesThatTakeTurnsShowAStepOnce(t *testing.T) {
	h := over(t, 20, func(i int) string {
		return fmt.Sprintf("cpu: Chip %d\nBenchmarkA 1 %d MB/s\n", i%2, (1+i%2)*(100+10*(i/10)))
	})
	if got, want := describe(h.Changes), []string{"A MB/s at 10: 0.10, worse false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLatestRunIsNoStepYet(t *testing.T) {
	h := over(t, 10, func(i int) string { return fmt.Sprintf("BenchmarkA 1 %d ns/op\n", 100+30*(i/9)) })
	if got, want := describe(h.Unconfirmed), []string{"A ns/op at 9: 0.30, worse true"}; !slices.Equal(got, want) || h.Changes != nil {
		t.Errorf("got %q and the changes %v, want %q", got, h.Changes, want)
	}
}

func TestDrift(t *testing.T) {
	creep := func(i int) float64 { return math.Pow(1.03, float64(i)) }
	for name, c := range map[string]struct {
		commits, accepted int
		level             func(int) float64
		machine           func(int) int
		proposed, want    float64
	}{
		"creep":                {commits: 10, level: creep, want: creep(9)},
		"creep and one":        {commits: 5, level: creep, proposed: 0.03, want: creep(5)},
		"two runs off":         {commits: 20, level: func(i int) float64 { return float64(1 + i/18) }, want: 1},
		"undone":               {commits: 10, level: creep, proposed: 1/creep(9) - 1, want: 1},
		"accepted":             {commits: 10, accepted: 7, level: creep, want: creep(2)},
		"on two machines":      {commits: 20, level: creep, machine: func(i int) int { return i / 10 }, want: creep(18)},
		"on machines by turns": {commits: 20, level: creep, machine: func(i int) int { return i % 2 }, want: creep(18)},
		"one run off":          {commits: 20, level: func(i int) float64 { return float64(1 + i/19) }, want: 1},
	} {
		random := rand.New(rand.NewPCG(1, 1))
		s := over(t, c.commits, func(i int) string {
			machine := 0
			if c.machine != nil {
				machine = c.machine(i)
			}
			return fmt.Sprintf("cpu: Chip %d\nBenchmarkA 1 %v ns/op\n", machine, float64(1+machine)*c.level(i)*(1+0.001*random.NormFloat64()))
		}).Series[0]
		if c.accepted > 0 {
			s.Accepted = &Acceptance{At: c.accepted}
		}
		d, ok := s.Drift(Proposal{Change: c.proposed})
		if !ok || math.Abs((1+d.Change)/c.want-1) > 0.006 || (d.P < 0.01) != (c.want != 1) || d.Since != c.accepted {
			t.Errorf("%s: got %+v, want a change of %.3f", name, d, c.want-1)
		}
	}
}

func TestNoiseIsNoDrift(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, commits := range []int{2, 3, 5, 10, 40} {
		const series = 1000
		alarms := 0
		for _, s := range simulate(random, commits, series, func(int, int) float64 { return 1 }).Series {
			if d, _ := s.Drift(Proposal{}); d.Change > 0.05 && d.P < 0.04 {
				alarms++
			}
		}
		t.Logf("%d commits: %d of %d", commits, alarms, series)
		if alarms > series*4/100 {
			t.Errorf("%d commits: too many series seem to have drifted", commits)
		}
	}
}
