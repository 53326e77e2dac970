package history

import (
	"math"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Key names a series.
type Key struct {
	Name results.Name `json:"benchmark"`
	Unit string       `json:"unit"`
	// Reference, if set, is an arm: the figures are then overheads over it, not values in Unit.
	Reference string `json:"reference,omitempty"`
}

func (k Key) row() results.Row { return results.NewRow(k.Name, k.Unit) }

// Setting is what must be equal for two figures of a series to be compared.
type Setting struct {
	// Machine is empty for an overhead or a count, which hold across machines.
	Machine string `json:"machine,omitempty"`
	// Workload is the start of the hash of its files and sizes, if the result records one.
	Workload string `json:"workload,omitempty"`
	// Method is 0 for a benchmark that is not schedbench's.
	Method results.Method `json:"method,omitempty"`
}

// Figure is what one run found for one series.
type Figure struct {
	Key
	Value float64 `json:"value"`
	// Interval is the 95% interval of Value, or nil if the samples were too few.
	Interval       *[2]float64 `json:"interval,omitempty"`
	Samples        int         `json:"samples"`
	HigherIsBetter bool        `json:"higherIsBetter,omitempty"`
	Count          bool        `json:"count,omitempty"`
	Setting
}

// Estimate is the figure's value and interval.
func (f Figure) Estimate() stats.Estimate {
	if f.Interval == nil {
		return stats.Estimate{Center: f.Value, Lo: math.Inf(-1), Hi: math.Inf(1), N: f.Samples}
	}
	return stats.Estimate{Center: f.Value, Lo: f.Interval[0], Hi: f.Interval[1], N: f.Samples}
}

// Figures summarises a result by each row's [results.Tracked] figure. The reference's own time
// and the control's say nothing but how the machine was, and are left out, as are parts of other figures.
func Figures(r *results.Result) (figures []Figure) {
	for _, g := range r.Groups() {
		reference := g.Reference()
		for _, s := range g.Arms {
			isReferenceTime := s == reference && len(g.Arms) > 1 && !s.IsCount()
			isControl := reference != nil && s.Arm == results.ArmControl
			if !s.Metric.Part && !isReferenceTime && !isControl {
				figures = append(figures, newFigure(s, results.Tracked(s, reference), r.Comparison(s.ID)))
			}
		}
	}
	return figures
}

// newFigure is what the store keeps of a series. planned may be nil.
func newFigure(s *results.Series, tracked results.Figure, planned *results.Comparison) Figure {
	f := Figure{
		Key:            Key{Name: s.Name, Unit: s.Unit, Reference: tracked.Reference},
		Value:          round(tracked.Center),
		Samples:        tracked.N,
		HigherIsBetter: tracked.HigherIsBetter,
		Count:          s.IsCount(),
		Setting:        Setting{Method: s.Method},
	}
	if tracked.Bounded() && !math.IsNaN(tracked.Hi-tracked.Lo) {
		f.Interval = &[2]float64{round(tracked.Lo), round(tracked.Hi)}
	}
	if f.Reference == "" && !f.Count {
		f.Machine = machine(s)
	}
	if planned != nil {
		f.Workload = planned.WorkloadSHA256[:min(len(planned.WorkloadSHA256), 12)]
	}
	return f
}

func machine(s *results.Series) string {
	var hosts []string
	for _, h := range s.Hosts {
		hosts = append(hosts, h.String())
	}
	return strings.Join(hosts, "; ")
}

// round keeps a stored figure short, and the same on processors whose arithmetic differs in the last bit.
func round(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 7, 64), 64)
	return rounded
}
