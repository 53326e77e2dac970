package report_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// entry is a metric or an extension point of a tier, with a value that no other has.
type entry struct {
	results.Metric
	point string
	value int
}

// everyEntry writes a benchmark file with every metric and extension point of the tables.
func everyEntry(t *testing.T, key results.Key) (path string, entries []entry) {
	for _, m := range key.Tier.Metrics() {
		entries = append(entries, entry{Metric: m, value: 601 + len(entries)})
	}
	for p := range point.Count {
		entries = append(entries, entry{results.Metric{Unit: results.UnitTime}, p.String(), 601 + len(entries)})
	}
	var round strings.Builder
	for _, arm := range []string{"native", "wasm"} {
		whole := fmt.Sprintf("Benchmark%s/arm=%s 1", key.ID(), arm)
		for _, e := range entries {
			value := map[string]int{"native": 100, "wasm": e.value}[arm]
			if e.point == "" {
				whole += fmt.Sprintf(" %d %s", value, e.Unit)
			} else {
				fmt.Fprintf(&round, "Benchmark%s/point=%s/arm=%s 1 %d %s\n", key.ID(), e.point, arm, value, e.Unit)
			}
		}
		round.WriteString(whole + "\n")
	}
	return writeFile(t, filepath.Join(t.TempDir(), "bench.txt"), []byte(strings.Repeat(round.String(), 6))), entries
}

func TestNoFormatDropsAnEntryOfTheTables(t *testing.T) {
	type jsonMetric struct {
		Point, Unit string
		Arms        []struct{ Samples []int }
	}
	for _, tier := range results.Tiers() {
		t.Run(string(tier.Tier), func(t *testing.T) {
			key := results.Key{Tier: tier.Tier, Plugin: "P", Workload: "w", Nodes: 5}
			path, entries := everyEntry(t, key)
			r := open(t, path)
			page := pageOf(t, r)
			rows := csvRows(t, r)
			page.id("guide").has(tier.About)
			part := page.id(anchor(key.ID()))
			var data struct {
				Comparisons []struct{ Metrics []jsonMetric }
			}
			must(t, json.Unmarshal([]byte(render(t, r, report.JSON)), &data))
			brief := map[report.Format]string{report.Text: render(t, r, report.Text), report.Markdown: render(t, r, report.Markdown)}

			for _, e := range entries {
				what := e.point + " " + e.Unit
				value := fmt.Sprint(e.value)
				if e.point == "" {
					part.has(e.Label, e.Help, value)
				} else if e.point != point.Attempt.String() { // Scheduling time takes its place.
					shows(t, what, part.first("figure", "Latency by extension point").cell("Mean", e.point, "wasm"), float64(e.value))
				}
				if !slices.ContainsFunc(rows, func(row []string) bool {
					return row[2] == string(tier.Tier) && row[6] == e.point && row[7] == e.Unit && row[10] == value
				}) {
					t.Errorf("the CSV lacks %s", what)
				}
				if !slices.ContainsFunc(data.Comparisons[0].Metrics, func(m jsonMetric) bool {
					return m.Point == e.point && m.Unit == e.Unit && m.Arms[1].Samples[0] == e.value
				}) {
					t.Errorf("the JSON lacks %s", what)
				}
				for format, out := range brief {
					_, table, _ := strings.Cut(out, tier.Benchmark+" tier: ")
					if (e.Brief || e.point == "" && e.Unit == tier.Unit) && (!strings.Contains(table, e.Short) || !strings.Contains(table, " "+value)) {
						t.Errorf("%s lacks %s:\n%s", format, what, out)
					}
				}
			}
		})
	}
}
