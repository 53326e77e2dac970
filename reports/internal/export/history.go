package export

import (
	"io"
	"slices"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// jsonHistory names a commit by its hash, which is empty for a report's result that has none.
type jsonHistory struct {
	FormatVersion int          `json:"formatVersion"`
	Commits       int          `json:"commits"`
	Runs          int          `json:"runs"`
	Changes       []jsonChange `json:"changes"`
	Unconfirmed   []jsonChange `json:"unconfirmed"`
	Breaks        []jsonBreak  `json:"breaks"`
	Series        []jsonSeries `json:"series"`
	Warnings      []string     `json:"warnings"`
}

type jsonChange struct {
	history.Key
	Kind    string `json:"kind"`
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	// Earliest and Latest bound a step's cause, or a drift.
	Earliest string   `json:"earliest"`
	Latest   string   `json:"latest"`
	Change   *float64 `json:"change"`
	Lo       *float64 `json:"lo"`
	Hi       *float64 `json:"hi"`
	Before   float64  `json:"before"`
	After    float64  `json:"after"`
	Worse    bool     `json:"worse"`
	Accepted bool     `json:"accepted"`
}

type jsonBreak struct {
	Commit string          `json:"commit"`
	From   history.Setting `json:"from"`
	To     history.Setting `json:"to"`
	Series int             `json:"series"`
}

type jsonSeries struct {
	history.Key
	HigherIsBetter bool     `json:"higherIsBetter"`
	Points         int      `json:"points"`
	Level          float64  `json:"level"`
	Noise          *float64 `json:"noise"`
	Accepted       string   `json:"accepted,omitempty"`
}

// HistoryJSON writes every change and series of a history.
func HistoryJSON(w io.Writer, t summary.Timeline) error {
	return layout.WriteJSON(w, newJSONHistory(t))
}

func newJSONHistory(t summary.Timeline) *jsonHistory {
	h := &jsonHistory{
		FormatVersion: jsonVersion, Commits: len(t.Commits), Runs: t.Runs, Changes: newJSONChanges(t, t.Changes), Unconfirmed: newJSONChanges(t, t.Unconfirmed),
		Breaks: []jsonBreak{}, Series: []jsonSeries{}, Warnings: append([]string{}, slices.Concat(t.Damaged, t.Warnings, t.Renamings)...),
	}
	for _, b := range t.Breaks {
		h.Breaks = append(h.Breaks, jsonBreak{t.Commits[b.At].Hash, b.From, b.To, b.Series})
	}
	for _, s := range t.Series {
		series := jsonSeries{Key: s.Key, HigherIsBetter: s.HigherIsBetter, Points: len(s.Points), Level: s.Latest().Level}
		if noise, ok := s.Noise(); ok {
			series.Noise = layout.Finite(noise)
		}
		if s.Accepted != nil {
			series.Accepted = s.Accepted.Hash
		}
		h.Series = append(h.Series, series)
	}
	return h
}

func newJSONChanges(t summary.Timeline, changes []history.Change) []jsonChange {
	all := []jsonChange{}
	for _, c := range changes {
		kind := "step"
		if c.IsDrift() {
			kind = "drift"
		}
		all = append(all, jsonChange{
			Key: c.Series.Key, Kind: kind, Commit: t.Commits[c.First].Hash, Subject: t.Commits[c.First].Subject,
			Earliest: t.Commits[c.Earliest].Hash, Latest: t.Commits[c.Latest].Hash,
			Change: layout.Finite(c.Size.Center), Lo: layout.Finite(c.Size.Lo), Hi: layout.Finite(c.Size.Hi), Before: c.Before, After: c.After,
			Worse: c.Worse(), Accepted: c.Accepted != nil,
		})
	}
	return all
}
