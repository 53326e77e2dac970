package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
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
		lines = append(lines, fmt.Sprintf("%s %s %s %d: %s ×%d", c.Tier, c.Plugin, c.Workload, c.Nodes, strings.Join(c.Arms, " "), c.Rounds))
	}
	return lines
}

func TestPlans(t *testing.T) {
	guest := file(t, "g.wasm", "")
	wasm := []request.Guest{{Arm: results.ArmWasm, File: guest}}
	for name, tc := range map[string]struct {
		request request.Request
		want    []string
	}{
		"the default suite": {request.Request{}, []string{
			"cycle NodeNumber basic 500: native wasm extender ×10", "cluster NodeNumber basic 500: native wasm none extender ×6",
			"cycle NodeUnschedulable cordoned 500: native wasm ×10", "cluster NodeUnschedulable cordoned 500: native wasm ×6",
			"cycle ImageLocality images 500: native wasm ×10", "cluster ImageLocality images 500: native wasm ×6",
		}},
		"sizes that the suite lacks": {
			request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Nodes: []int{7, 5000, 7}, Rounds: 3},
			[]string{"cycle ImageLocality images 7: native wasm ×3", "cycle ImageLocality images 5000: native wasm ×3"},
		},
		"a workload that the suite lacks": {
			request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Workloads: []string{"churn"}},
			[]string{"cycle ImageLocality churn 500: native wasm ×10"},
		},
		"a workload only for the cluster tier": {
			request.Request{Plugins: []string{"ImageLocality"}, Workloads: []string{"preemption"}},
			[]string{"cluster ImageLocality preemption 500: native wasm ×6"},
		},
		"a user's plugin": {
			request.Request{Plugins: []string{"Mine"}, Guests: wasm},
			[]string{"cycle Mine basic 500: wasm ×10", "cluster Mine basic 500: none wasm ×6"},
		},
		"a port of an in-tree plugin": {
			request.Request{Tiers: cluster, Plugins: []string{"TaintToleration"}, Guests: wasm},
			[]string{"cluster TaintToleration basic 500: native wasm ×6"},
		},
		"a guest beside the built-in one": {
			request.Request{Tiers: cycle, Plugins: []string{"ImageLocality"}, Guests: []request.Guest{{Arm: "tinygo", File: guest}}},
			[]string{"cycle ImageLocality images 500: native wasm tinygo ×10"},
		},
		"two builds alone": {
			request.Request{Tiers: cycle, Plugins: []string{"NodeNumber"}, Arms: []string{"base", "head"}, Guests: []request.Guest{{Arm: "base", File: guest}, {Arm: "head", File: guest}}},
			[]string{"cycle NodeNumber basic 500: base head ×10"},
		},
		"a program's plugins": {
			request.Request{Tiers: cluster, Plugins: []string{"Own", "NodePorts"}},
			[]string{"cluster Own basic 500: native none ×6", "cluster NodePorts basic 500: native Tuned ×6"},
		},
		"plugins at once": {
			request.Request{Tiers: cycle, Plugins: []string{"NodeNumber+ImageLocality"}, Arms: []string{"extender", "native"}},
			[]string{"cycle NodeNumber+ImageLocality basic 500: native extender ×10"},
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
	guest, mine := file(t, "g.wasm", ""), []string{"Mine"}
	for want, r := range map[string]request.Request{
		`unknown plugin "NodeNumbr"; did you mean "NodeNumber"?`:  {Plugins: []string{"NodeNumbr"}},
		`unknown plugin "nodenumber"; did you mean "NodeNumber"?`: {Plugins: []string{"nodenumber"}, Guests: []request.Guest{{Arm: "wasm", File: guest}}},
		`give your own guest as --guest wasm=FILE`:                {Plugins: mine},
		`TaintToleration has no built-in guest`:                   {Plugins: []string{"TaintToleration"}},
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
		`the cycle tier cannot represent preemption`:              {Tiers: cycle, Workloads: []string{"preemption"}},
		`--shard is "0/2"`:                                        {Shard: "0/2"},
		`the plan has only 6 comparisons`:                         {Shard: "1/7"},
		`s.yaml:2: unknown plugin "ImageLocalty"`:                 {Suite: file(t, "s.yaml", "- plugin: NodeNumber\n- plugin: ImageLocalty\n")},
		`s.yaml:1: NodeNumber: unknown arm "nativ"`:               {Suite: file(t, "s.yaml", "- {plugin: NodeNumber, arms: [nativ]}\n")},
	} {
		if _, err := New(r, catalog); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", r, err, want)
		}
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
	if slices.Sort(want); !slices.Equal(got, want) {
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
