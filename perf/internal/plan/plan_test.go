package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/plugin"
)

var (
	cycle   = []results.Tier{results.Cycle}
	cluster = []results.Tier{results.Cluster}
	catalog = arm.Catalog{Added: []arm.Native{{Name: "Own"}, {Name: "Tuned", Twin: "NodePorts"}}}
)

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func describe(p *Plan) []string {
	var lines []string
	for _, c := range p.Comparisons {
		length := fmt.Sprintf("×%d", c.Rounds)
		if c.Precision > 0 {
			length = fmt.Sprintf("±%g%%", 100*c.Precision)
		}
		size := fmt.Sprint(c.Nodes)
		if c.Cores != results.AllCores {
			size += " on " + c.Cores.String()
		}
		lines = append(lines, fmt.Sprintf("%s %s %s %s: %s %s", c.Tier, c.Plugin, c.Workload, size, strings.Join(c.Arms, " "), length))
	}
	return lines
}

func withoutRust(t *testing.T) { t.Setenv("PATH", "") }

func TestTheArmRustNeedsItsToolchain(t *testing.T) {
	base := request.Request{Suite: file(t, "s.yaml", "- {plugin: NodeNumber, tier: cycle, arms: [native, wasm, rust]}\n- {plugin: ImageLocality, arms: [native, rust]}\n")}
	asked := base
	own := base
	asked.Arms = []string{"native", "rust"}
	own.Plugins = []string{"NodeNumber"}
	own.Guests = []request.Guest{{Arm: "rust", File: file(t, "g.wasm", "")}}
	plans := func(t *testing.T, r request.Request, want string) {
		t.Helper()
		p, err := New(r, catalog)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.Comparisons[0].Arms, len(p.Comparisons), p.Notes)
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	t.Run("without it", func(t *testing.T) {
		withoutRust(t)
		const cause = "there is no cargo on PATH; install Rust with rustup, and run `rustup target add wasm32-unknown-unknown`"
		plans(t, base, "[native wasm] 1 [the arm rust is left out: "+cause+"]")
		plans(t, asked, base.Suite+":1: --arm rust: "+cause)
		own.Tiers = cycle
		plans(t, own, "[native wasm rust] 1 []")
	})
	t.Run("with it", func(t *testing.T) {
		testguest.NeedsRust(t)
		plans(t, base, "[native wasm rust] 3 []")
	})
}

func TestPlans(t *testing.T) {
	withoutRust(t)
	guest := file(t, "g.wasm", "")
	wasm := []request.Guest{{Arm: results.ArmWasm, File: guest}}
	for name, tc := range map[string]struct {
		request request.Request
		want    []string
	}{
		"the default suite": {request.Request{}, []string{
			"cycle NodeNumber basic 500: native wasm ±10%", "cycle NodeUnschedulable cordoned 500: native wasm ±10%", "cycle ImageLocality images 500: native wasm ±10%",
			"scheduler NodeNumber basic 500 on 1: native wasm control extender ±1%",
			"scheduler NodeUnschedulable cordoned 500 on 1: native wasm extender ±1%", "scheduler ImageLocality images 500 on 1: native wasm extender ±1%",
			"scheduler NodeNumber basic 500: native wasm extender ±3%",
			"scheduler NodeUnschedulable cordoned 500: native wasm extender ±3%", "scheduler ImageLocality images 500: native wasm extender ±3%",
			"cluster NodeNumber basic 500: native wasm extender ±10%",
		}},
		"one of the suite's cores, which leaves the other tiers alone": {
			request.Request{Plugins: []string{"ImageLocality"}, Cores: []results.Cores{1}},
			[]string{"cycle ImageLocality images 500: native wasm ±10%", "cluster ImageLocality images 500: native wasm ±10%", "scheduler ImageLocality images 500 on 1: native wasm extender ±1%"},
		},
		"cores that the suite lacks": {
			request.Request{Suite: "quick", Tiers: []results.Tier{results.Scheduler}, Plugins: []string{"NodeNumber"}, Cores: []results.Cores{1, results.AllCores}},
			[]string{"scheduler NodeNumber basic 100 on 1: native wasm ×2", "scheduler NodeNumber basic 100: native wasm ×2"},
		},
		"a first port, which the suite lacks": {
			request.Request{Tiers: cycle, Plugins: []string{"NodeResourcesFit"}, Arms: []string{"native", "plain"}},
			[]string{"cycle NodeResourcesFit tight 500: native plain ±10%"},
		},
		"sizes that the suite lacks": {
			request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Nodes: []int{7, 5000, 7}, Rounds: 3},
			[]string{"cycle ImageLocality images 7: native wasm ×3", "cycle ImageLocality images 5000: native wasm ×3"},
		},
		"a workload that the suite lacks": {
			request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Workloads: []string{"churn"}},
			[]string{"cycle ImageLocality churn 500: native wasm ±10%"},
		},
		"a workload that needs a scheduler": {
			request.Request{Plugins: []string{"ImageLocality"}, Workloads: []string{"preemption"}},
			[]string{
				"scheduler ImageLocality preemption 500 on 1: native wasm extender ±1%", "scheduler ImageLocality preemption 500: native wasm extender ±3%",
				"cluster ImageLocality preemption 500: native wasm ±10%",
			},
		},
		"a user's plugin": {
			request.Request{Plugins: []string{"Mine"}, Guests: wasm},
			[]string{
				"cycle Mine basic 500: wasm ±10%", "scheduler Mine basic 500 on 1: none wasm ±1%", "scheduler Mine basic 500: none wasm ±3%",
				"cluster Mine basic 500: none wasm ±10%",
			},
		},
		"a port of an in-tree plugin": {
			request.Request{Tiers: cluster, Plugins: []string{"NodeName"}, Guests: wasm},
			[]string{"cluster NodeName basic 500: native wasm ±10%"},
		},
		"a guest beside the built-in one": {
			request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Guests: []request.Guest{{Arm: "tinygo", File: guest}}},
			[]string{"cycle ImageLocality images 500: native wasm tinygo ±10%"},
		},
		"two builds alone": {
			request.Request{Tiers: cycle, Plugins: []string{"NodeNumber"}, Arms: []string{"base", "head"}, Guests: []request.Guest{{Arm: "base", File: guest}, {Arm: "head", File: guest}}},
			[]string{"cycle NodeNumber basic 500: base head ±10%"},
		},
		"a program's plugins": {
			request.Request{Tiers: cluster, Plugins: []string{"Own", "NodePorts"}},
			[]string{"cluster Own basic 500: native none ±10%", "cluster NodePorts basic 500: native Tuned ±10%"},
		},
		"a control brings its reference, and is nothing where that is": {
			request.Request{Tiers: []results.Tier{results.Cycle, results.Scheduler}, Plugins: []string{"Mine"}, Guests: wasm, Arms: []string{"control"}},
			[]string{"cycle Mine basic 500: wasm ±10%", "scheduler Mine basic 500 on 1: none wasm control ±1%", "scheduler Mine basic 500: none wasm control ±3%"},
		},
		"a precision instead of the suite's rounds": {
			request.Request{Suite: "quick", Tiers: cluster, Precision: 0.2},
			[]string{"cluster NodeNumber basic 100: native wasm ±20%"},
		},
		"plugins at once": {
			request.Request{Tiers: cycle, Plugins: []string{"NodeNumber+ImageLocality"}, Arms: []string{"extender", "native"}},
			[]string{"cycle NodeNumber+ImageLocality basic 500: native extender ±10%"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := New(tc.request, catalog)
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(p); !slices.Equal(got, tc.want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(tc.want, "\n"))
			}
		})
	}
}

func TestBadRequests(t *testing.T) {
	guest := file(t, "g.wasm", "")
	mine := []string{"Mine"}
	for want, r := range map[string]request.Request{
		`unknown plugin "NodeNumbr"; did you mean "NodeNumber"?`:  {Plugins: []string{"NodeNumbr"}},
		`unknown plugin "nodenumber"; did you mean "NodeNumber"?`: {Plugins: []string{"nodenumber"}, Guests: []request.Guest{{Arm: "wasm", File: guest}}},
		`give your own guest as --guest wasm=FILE`:                {Plugins: mine},
		`NodeName has no built-in guest`:                          {Plugins: []string{"NodeName"}},
		`"a/b" cannot be the name of a plugin`:                    {Plugins: []string{"a/b"}},
		`--guest needs one --plugin`:                              {Guests: []request.Guest{{Arm: "wasm", File: guest}}},
		`--guest-config needs one --plugin`:                       {GuestConfig: "{}"},
		`the arm "native" is schedbench's own`:                    {Plugins: mine, Guests: []request.Guest{{Arm: "native", File: guest}}},
		`names the arm "A" twice`:                                 {Plugins: mine, Guests: []request.Guest{{Arm: "a", File: guest}, {Arm: "A", File: guest}}},
		`no such file`:                                            {Plugins: mine, Guests: []request.Guest{{Arm: "wasm", File: guest + "x"}}},
		`unknown arm "wsam"; did you mean "wasm"?`:                {Arms: []string{"wsam"}},
		`costs nothing in the cycle tier`:                         {Tiers: cycle, Arms: []string{"none"}},
		`did you mean "cluster"?`:                                 {Tiers: []results.Tier{"clustr"}},
		`--nodes is -1`:                                           {Nodes: []int{-1}},
		`--rounds is 100000`:                                      {Rounds: 100000},
		`the default binder binds`:                                {ExtensionPoints: []string{"Bind"}},
		`did you mean "Score"?`:                                   {ExtensionPoints: []string{"score"}},
		`the cycle tier cannot represent preemption`:              {Tiers: cycle, Workloads: []string{"preemption"}, Arms: []string{"native"}},
		`did you mean "callTimeout"?`:                             {GuestArgs: []request.GuestArg{{Key: "calltimeout", Value: "1s"}}},
		`callTimeout cannot be "soon"`:                            {GuestArgs: []request.GuestArg{{Key: "callTimeout", Value: "soon"}}},
		`unknown guest arm "native"`:                              {GuestArgs: []request.GuestArg{{Arm: "native", Key: "callTimeout", Value: "1s"}}},
		`none of the chosen arms runs a guest`:                    {Arms: []string{"native"}, GuestArgs: []request.GuestArg{{Key: "callTimeout", Value: "1s"}}},
		`extensionPoints names Bind`:                              {GuestArgs: []request.GuestArg{{Key: "extensionPoints", Value: "Score,Bind"}}},
		`has other guestArgs in an earlier item`:                  {Suite: file(t, "s.yaml", "- plugin: NodeNumber\n- {plugin: NodeNumber, nodes: 5, guestArgs: logSeverity=1}\n")},
		`--shard is "0/2"`:                                        {Shard: "0/2"},
		`the plan has only 10 comparisons`:                        {Shard: "1/11"},
		`--cores is -1`:                                           {Cores: []results.Cores{-1}},
		`100000 cores are asked for`:                              {Cores: []results.Cores{100000}},
		`s.yaml:2: unknown plugin "ImageLocalty"`:                 {Suite: file(t, "s.yaml", "- plugin: NodeNumber\n- plugin: ImageLocalty\n")},
		`s.yaml:1: NodeNumber: unknown arm "nativ"`:               {Suite: file(t, "s.yaml", "- {plugin: NodeNumber, arms: [nativ]}\n")},
	} {
		if _, err := New(r, catalog); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", r, err, want)
		}
	}
}

func TestEachArmCarriesItsOwnArgs(t *testing.T) {
	guest := file(t, "g.wasm", "")
	p, err := New(request.Request{
		Tiers: cycle, Plugins: []string{"NodeNumber"}, Arms: []string{"wasm"}, GuestConfig: "{}",
		Guests: []request.Guest{{Arm: "control", File: guest}},
		GuestArgs: []request.GuestArg{
			{Arm: "control", Key: "callTimeout", Value: "0s"}, {Key: "callTimeout", Value: "1s"}, {Key: "maxMemoryMiB", Value: "64"},
			{Arm: "control", Key: "guestConfig", Value: `{"reverse": true}`}, {Arm: "control", Key: "args", Value: "a,b"},
			{Arm: "control", Key: "extensionPoints", Value: "[Score]"},
		},
	}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	want := []plugin.Args{
		{GuestConfig: "{}", CallTimeout: metav1.Duration{Duration: time.Second}, MaxMemoryMiB: 64, ExtensionPoints: point.Benchmarked()},
		{
			GuestURL: guest, GuestConfig: `{"reverse": true}`, CallTimeout: metav1.Duration{Duration: plugin.NoCallTimeout},
			MaxMemoryMiB: 64, Args: []string{"a", "b"}, ExtensionPoints: []string{"Score"},
		},
	}
	var got []plugin.Args
	for _, spec := range p.Comparisons[0].Specs {
		got = append(got, spec.Parts[0].Args(""))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyABuiltInGuestGetsItsWatchUnasked(t *testing.T) {
	p, err := New(request.Request{
		Tiers: cycle, Plugins: []string{"VolumeZone"}, Workloads: []string{"basic"}, Arms: []string{"wasm"},
		Guests:    []request.Guest{{Arm: "mine", File: file(t, "g.wasm", "")}},
		GuestArgs: []request.GuestArg{{Key: "watch", Value: "services,persistentvolumes"}},
	}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][]string{
		"wasm": {"persistentvolumeclaims", "persistentvolumes", "storageclasses.v1.storage.k8s.io", "services"},
		"mine": {"services", "persistentvolumes"},
	}
	got := map[string][]string{}
	for _, spec := range p.Comparisons[0].Specs {
		got[spec.Name] = spec.Parts[0].Args("").Watch
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPrioritySortIsLeftOutOfTheCycleTier(t *testing.T) {
	p, err := New(request.Request{Tiers: []results.Tier{results.Cycle, results.Scheduler}, Plugins: []string{"PrioritySort"}}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range p.Comparisons {
		if c.Tier != results.Scheduler || c.Workload != "priorities" {
			t.Errorf("the plan has %s", c.ID())
		}
	}
}

func TestATimeLimitIsSharedOutAndHandedOn(t *testing.T) {
	p, err := New(request.Request{Suite: file(t, "s.yaml", "formatVersion: 2\ncomparisons: [{plugin: NodeNumber}]\n"), TimeLimit: 9 * time.Minute}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	cycle := p.Limits(results.Cycle, 0)
	cluster := p.Limits(results.Cluster, time.Minute)
	if cycle.All != time.Minute || cluster.All != 8*time.Minute {
		t.Errorf("the cycle tier gets %+v and the cluster tier %+v", cycle, cluster)
	}
}

func TestMemoryAndStartUpAreTakenOnTheMostCores(t *testing.T) {
	withoutRust(t)
	for want, cores := range map[string][]results.Cores{"[0 6]": {1, results.AllCores}, "[6]": {1}} {
		p, err := New(request.Request{Tiers: []results.Tier{results.Scheduler}, Plugins: []string{"NodeNumber"}, Cores: cores}, catalog)
		if err != nil {
			t.Fatal(err)
		}
		var rounds []int
		for _, c := range p.Comparisons {
			rounds = append(rounds, p.Footprints(c))
		}
		if got := fmt.Sprint(rounds); got != want {
			t.Errorf("on the cores %v, in %s rounds, want %s", cores, got, want)
		}
	}
}

func TestVerifyingCoversEveryPluginWhateverItsTier(t *testing.T) {
	withoutRust(t)
	p, err := ForVerifying(request.Request{Suite: file(t, "s.yaml", "- plugin: NodeNumber\n- {plugin: ImageLocality, tier: cycle}\n")}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	if checks := p.Checks(); len(checks) != 2 || checks[1].Plugin != "ImageLocality" || len(checks[1].Specs) != 4 {
		t.Errorf("got %+v", checks)
	}
}

func TestANearMissOfAnInTreeNameIsPointedOut(t *testing.T) {
	guests := []request.Guest{{Arm: results.ArmWasm, File: file(t, "g.wasm", "")}}
	for name, want := range map[string]bool{"TaintTolerations": true, "TaintToleration": false, "Mine": false} {
		p, err := New(request.Request{Tiers: cycle, Plugins: []string{name}, Guests: guests}, catalog)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.HasSuffix(strings.Join(p.Notes, ""), "did you mean --plugin TaintToleration?"); got != want {
			t.Errorf("%s: notes %q", name, p.Notes)
		}
	}
}

func TestShardsPartitionThePlan(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: plans the full suite many times")
	}
	whole, err := New(request.Request{Suite: "full"}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	const shards = 3
	var got []string
	for i := 1; i <= shards; i++ {
		p, err := New(request.Request{Suite: "full", Shard: fmt.Sprintf("%d/%d", i, shards)}, catalog)
		if err != nil {
			t.Fatal(err)
		}
		if p.Estimate() > whole.Estimate()/2 {
			t.Errorf("shard %d takes %s of %s", i, p.Estimate(), whole.Estimate())
		}
		got = append(got, describe(p)...)
	}
	want := describe(whole)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the shards have\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAGuestIsVerifiedAgainstItsTwinEvenAlone(t *testing.T) {
	p, err := New(request.Request{Plugins: []string{"NodeNumber"}, Arms: []string{"wasm"}, Nodes: []int{10, 30}}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	checks := p.Checks()
	if len(checks) != 1 || len(checks[0].Specs) != 2 || checks[0].Specs[0].Name != results.ArmNative || checks[0].Workloads[0].Nodes != 30 {
		t.Errorf("got %+v", checks)
	}
}

func TestAUsersGuestReplacesTheBuiltInArmOfItsNameAndAloneGetsTheConfiguration(t *testing.T) {
	mine := file(t, "g.wasm", "")
	withoutRust(t)
	p, err := New(request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Guests: []request.Guest{{Arm: "plain", File: mine}}, GuestConfig: "mine"}, catalog)
	if err != nil {
		t.Fatal(err)
	}
	wasm := p.Comparisons[0].Specs[1].Parts[0].Guest
	plain := p.Comparisons[0].Specs[2].Parts[0].Guest
	if !wasm.BuiltIn || wasm.Args.GuestConfig != "" || plain.BuiltIn || plain.File != mine || plain.Args.GuestConfig != "mine" {
		t.Errorf("wasm is %+v and plain %+v", wasm, plain)
	}
}
