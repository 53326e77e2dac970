package results

import "testing"

func TestAKeyIsReadBackFromItsName(t *testing.T) {
	for _, info := range Tiers() {
		want := Key{Tier: info.Tier, Plugin: "A+B", Workload: "basic", Nodes: 5000, Workers: 16, Scan: 500}
		if got, ok := Name(want.ID() + "/point=Score/arm=wasm").Key(); !ok || got != want {
			t.Errorf("%s gives %+v", want.ID(), got)
		}
		if m, known := info.Tier.Metric(info.Unit); !known || !m.Speed {
			t.Errorf("the unit of the %s tier is %+v", info.Tier, m)
		}
	}
	if key, ok := Name("Other/plugin=A/workload=basic/nodes=5").Key(); ok || Tier("other").Check() == nil {
		t.Errorf("an unknown tier gives %+v", key)
	}
}

func TestAUnitHasOneDirection(t *testing.T) {
	for _, m := range Metrics() {
		if other, _ := Tier("").Metric(m.Unit); other.HigherIsBetter != m.HigherIsBetter || other.Additive != m.Additive || m.Help == "" {
			t.Errorf("%+v disagrees with %+v", m, other)
		}
	}
}
