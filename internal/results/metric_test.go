package results

import "testing"

func TestAUnitsMeaningsDifferOnlyInHowTheyAreShownAndJudged(t *testing.T) {
	for _, m := range Metrics() {
		other, _ := Tier("").Metric(m.Unit)
		alike := other.HigherIsBetter == m.HigherIsBetter && other.Mean == m.Mean && other.Kind == m.Kind &&
			other.Count == m.Count && other.Floor == m.Floor && other.Profile == m.Profile
		if !alike || m.Help == "" {
			t.Errorf("%+v disagrees with %+v", m, other)
		}
	}
}

func TestTheTableAgreesWithTheNamesOfItsUnits(t *testing.T) {
	for _, m := range Metrics() {
		if named := foreignMetric(m.Unit); named.Kind != m.Kind || named.HigherIsBetter != m.HigherIsBetter {
			t.Errorf("%s would be read as %+v by a program that has only its name", m.Unit, named)
		}
	}
}

func TestLimitsAreGivenInATierWhereTheyCanBeFound(t *testing.T) {
	for _, m := range Metrics() {
		for _, want := range m.Judged {
			key := Key{Tier: want.Tier, Plugin: "P", Workload: "w", Nodes: 1}
			if got, judged := LimitsOf(Row{key.Benchmark("", ArmWasm), m.Unit}, want.When); !judged || got.Threshold != want.Threshold {
				t.Errorf("%s in the %s tier: got %+v, judged %t", m.Unit, want.Tier, got, judged)
			}
		}
	}
}
