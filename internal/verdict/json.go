package verdict

import (
	"io"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// jsonFormatVersion changes when a field goes or changes its meaning.
const jsonFormatVersion = 1

type jsonVerdict struct {
	FormatVersion int       `json:"formatVersion"`
	Outcome       string    `json:"outcome"`
	ExitCode      exit.Code `json:"exitCode"`
	Summary       string    `json:"summary"`
	Base          string    `json:"base"`
	Head          string    `json:"head"`
	Command       []string  `json:"command,omitempty"`
	Identical     bool      `json:"identical,omitempty"`
	Accepted      string    `json:"accepted,omitempty"`
	Failures      []string  `json:"failures"`
	Disagreements []string  `json:"disagreements,omitempty"`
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
	ChangeLo       *float64      `json:"changeLo"`
	ChangeHi       *float64      `json:"changeHi"`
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
		Accepted: v.Accepted, Disagreements: v.Disagreements,
		Failures: append([]string{}, v.Failures...), Warnings: append([]string{}, v.Warnings...), Rows: []jsonRow{},
	}
	if v.Accepted == "" {
		doc.Failures = append(doc.Failures, v.Disagreements...)
	}
	for _, r := range v.Rows {
		row := jsonRow{
			Name: r.Name, Unit: r.Unit, Reference: r.Reference, Status: r.Status, Judged: r.Judged,
			Base: newJSONEstimate(r.Base, r.Mean, r.BaseMedian), Head: newJSONEstimate(r.Head, r.Mean, r.HeadMedian),
			HigherIsBetter: r.HigherIsBetter, Threshold: r.Threshold, Note: r.Note,
		}
		if r.Compared() {
			row.Change = layout.Finite(r.Change)
			row.ChangeLo = layout.Finite(r.Interval[0])
			row.ChangeHi = layout.Finite(r.Interval[1])
			row.P = layout.Finite(r.P)
			row.Detectable = layout.Finite(r.Detectable)
		}
		doc.Rows = append(doc.Rows, row)
	}
	return layout.WriteJSON(w, doc)
}

func newJSONEstimate(e stats.Estimate, isMean bool, median float64) *jsonEstimate {
	if e.N == 0 {
		return nil
	}
	j := &jsonEstimate{Median: layout.Finite(median), Lo: layout.Finite(e.Lo), Hi: layout.Finite(e.Hi), Samples: e.N}
	if isMean {
		j.Mean = layout.Finite(e.Center)
	}
	return j
}
