package ci

import (
	"encoding/json"
	"io"
	"math"

	"github.com/schedbench/schedbench/perf/results"
)

// jsonFormatVersion changes when a field goes or changes its meaning.
const jsonFormatVersion = 1

type jsonVerdict struct {
	FormatVersion int       `json:"formatVersion"`
	Outcome       string    `json:"outcome"`
	ExitCode      int       `json:"exitCode"`
	Summary       string    `json:"summary"`
	Base          string    `json:"base"`
	Head          string    `json:"head"`
	Command       []string  `json:"command,omitempty"`
	Identical     bool      `json:"identical,omitempty"`
	Failures      []string  `json:"failures"`
	Unmeasured    []string  `json:"unmeasured,omitempty"`
	Warnings      []string  `json:"warnings"`
	Grown         []Growth  `json:"grown,omitempty"`
	Rows          []jsonRow `json:"rows"`
}

type jsonRow struct {
	Name           results.Name  `json:"name"`
	Unit           string        `json:"unit"`
	Reference      string        `json:"reference,omitempty"`
	Status         Status        `json:"status"`
	Judged         bool          `json:"judged"`
	Base           *jsonEstimate `json:"base"`
	Head           *jsonEstimate `json:"head"`
	HigherIsBetter bool          `json:"higherIsBetter"`
	Change         *float64      `json:"change"`
	P              *float64      `json:"p"`
	Threshold      float64       `json:"threshold"`
	Detectable     *float64      `json:"detectable"`
	Note           string        `json:"note,omitempty"`
}

type jsonEstimate struct {
	Median *float64 `json:"median"`
	// Mean is there if the row goes by it. Lo and Hi are then the ends of its interval.
	Mean    *float64 `json:"mean,omitempty"`
	Lo      *float64 `json:"lo"`
	Hi      *float64 `json:"hi"`
	Samples int      `json:"samples"`
}

func writeJSON(w io.Writer, v *Verdict) error {
	doc := jsonVerdict{
		FormatVersion: jsonFormatVersion, Outcome: v.outcome(), ExitCode: v.ExitCode(), Summary: v.Summary(),
		Base: v.Base, Head: v.Head, Command: v.Command, Identical: v.Identical, Unmeasured: v.Unmeasured, Grown: v.Grown,
		Failures: append([]string{}, v.Failures...), Warnings: append([]string{}, v.Warnings...), Rows: []jsonRow{},
	}
	for _, r := range v.Rows {
		row := jsonRow{
			Name: r.Name, Unit: r.Unit, Reference: r.Reference, Status: r.Status, Judged: r.Judged,
			Base: newJSONEstimate(r.Base, r.Mean, r.medians[0]), Head: newJSONEstimate(r.Head, r.Mean, r.medians[1]),
			HigherIsBetter: r.HigherIsBetter, Threshold: r.Threshold, Note: r.Note,
		}
		if r.compared() {
			row.Change, row.P, row.Detectable = finite(r.Change), finite(r.P), finite(r.Detectable)
		}
		doc.Rows = append(doc.Rows, row)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}

func newJSONEstimate(e results.Estimate, isMean bool, median float64) *jsonEstimate {
	if e.N == 0 {
		return nil
	}
	j := &jsonEstimate{Median: finite(e.Center), Lo: finite(e.Lo), Hi: finite(e.Hi), Samples: e.N}
	if isMean {
		j.Mean, j.Median = j.Median, finite(median)
	}
	return j
}

// finite returns nil for what JSON has no number for.
func finite(v float64) *float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil
	}
	return &v
}
