package results

import "testing"

func TestAKeyIsReadBackFromItsName(t *testing.T) {
	for _, info := range Tiers() {
		key := Key{Tier: info.Tier, Plugin: "A+B", Workload: "basic", Nodes: 5000, Workers: 16, Scan: 500, Cores: 1}
		name := Name(key.ID() + "/point=Score/arm=wasm")
		want := Benchmark{Name: name, Function: info.Benchmark, Comparison: key, ID: key.ID(), Variant: "workers=16, scan=500", Point: "Score", Arm: "wasm"}
		if got := ParseName(name); got != want || key.Benchmark("Score", "wasm") != want {
			t.Errorf("%s gives %#v", name, got)
		}
		if m, known := info.Tier.Metric(info.Unit); !known || !m.Speed {
			t.Errorf("the unit of the %s tier is %+v", info.Tier, m)
		}
	}
}

func TestAnotherProgramsNameKeepsItsParts(t *testing.T) {
	b := ParseName("Other/plugin=A/workload=basic/nodes=5/arm=x/point=Y")
	if b.Ours() || b.ID != "Other/plugin=A/workload=basic/nodes=5/point=Y" || b.Arm != "x" {
		t.Errorf("got %#v", b)
	}
	if got := b.WithArm("z").Whole().Name; got != "Other/plugin=A/workload=basic/nodes=5/arm=z" {
		t.Errorf("another arm's whole pod is %s", got)
	}
}
