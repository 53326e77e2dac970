package summary

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Trend is one speed of one arm over several results. A point's place is an index of those.
type Trend struct {
	*history.Series
	// Comparison and Metric are those of the newest result that has them.
	Comparison *Comparison
	Metric     *Metric
	Arm        string
}

// Title names the trend.
func (t Trend) Title() string {
	return strings.TrimSuffix(t.Metric.Label+", "+t.Comparison.Names.Name(t.Arm), ", ") + ": " + t.Comparison.FullTitle()
}

// Values lists the latest figures, oldest first, each after the number of its result.
func (t Trend) Values() string {
	const most = 12
	var values []string
	for i, p := range t.Points {
		value := human.Int(p.At+1) + ": " + SeriesKind(t.Series).Center(p.Estimate)
		if t.BreaksAt(i) {
			value += " (new segment)"
		}
		values = append(values, value)
	}
	if len(values) > most {
		values = append([]string{"…"}, values[len(values)-most:]...)
	}
	return strings.Join(values, ", ")
}

func (t Trend) spansMethods() bool {
	return slices.ContainsFunc(t.Points, func(p history.Point) bool { return p.Method != t.Latest().Method })
}

// Source returns the commit that a result was measured at, or nil.
func (s *Summary) Source() *results.Source {
	if len(s.Result.Folders) == 0 {
		return nil
	}
	return s.Result.Folders[0].Run.Source
}

// Commit shortens the hash of [Summary.Source], and marks it if the work tree had changes.
func (s *Summary) Commit() string {
	source := s.Source()
	switch {
	case source == nil:
		return ""
	case source.Dirty:
		return source.Short() + "-dirty"
	}
	return source.Short()
}

// Timeline finds the changes over the report's results, each of which has a place of its own.
func (r *Report) Timeline() Timeline {
	if r.timeline == nil {
		entries := make([]history.Entry, len(r.History))
		for i, s := range r.History {
			entries[i] = history.Entry{Commit: results.Commit{Subject: s.Result.Path}, Runs: [][]history.Figure{history.Figures(s.Result)}}
			// A commit names a result only if no other has it, and nothing else was measured with it.
			sameCommit := func(other *Summary) bool { return other != s && other.Commit() == s.Commit() }
			if source := s.Source(); source != nil && !source.Dirty && !slices.ContainsFunc(r.History, sameCommit) {
				entries[i].Commit = source.Commit
			}
		}
		r.timeline = history.Analyze(entries)
	}
	return Timeline{r.timeline}
}

// Trends follows every speed that two or more of the results have in common.
func (r *Report) Trends() (trends []Trend) {
	if len(r.History) < 2 {
		return nil
	}
	seen := map[string]bool{}
	for _, s := range slices.Backward(r.History) {
		for _, c := range s.Comparisons {
			if seen[c.ID] || c.Main() == nil {
				continue
			}
			seen[c.ID] = true
			metrics := c.Speeds()
			if len(metrics) == 0 {
				metrics = []*Metric{c.Main()}
			}
			for _, m := range metrics {
				for _, cell := range m.Cells {
					if series := r.Timeline().Find(cell.Row, results.Origin{}); series != nil && len(series.Points) > 1 {
						trends = append(trends, Trend{series, c, m, cell.Arm})
					}
				}
			}
		}
	}
	return trends
}
