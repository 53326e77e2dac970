package history

import (
	"math"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/internal/units"
	"github.com/schedbench/schedbench/perf/results"
)

// Key names a series.
type Key struct {
	Name results.Name `json:"benchmark"`
	Unit string       `json:"unit"`
	// Reference, if set, is an arm: the figures are then overheads over it, not values in Unit.
	Reference string `json:"reference,omitempty"`
}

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
func (f Figure) Estimate() results.Estimate {
	if f.Interval == nil {
		return results.Estimate{Center: f.Value, Lo: math.Inf(-1), Hi: math.Inf(1), N: f.Samples}
	}
	return results.Estimate{Center: f.Value, Lo: f.Interval[0], Hi: f.Interval[1], N: f.Samples}
}

// Figures summarises a result as the gate reads it: an arm's time by its overhead
// over the reference arm, and all else by its own value. The reference's own time
// and the control's say nothing but how the machine was, and are left out, as are parts of other figures.
func Figures(r *results.Result) (figures []Figure) {
	for _, g := range r.Groups() {
		key, _ := g.Name.Key()
		if metric, _ := key.Tier.Metric(g.Unit); metric.Part {
			continue
		}
		reference := g.Reference()
		for _, s := range g.Arms {
			f := Figure{Key: Key{Name: s.Name, Unit: s.Unit}, HigherIsBetter: s.HigherIsBetter, Count: units.IsCount(s)}
			f.Method = s.Method
			e := s.Estimate()
			switch isReference := s == reference && len(g.Arms) > 1; {
			case isReference && !f.Count, reference != nil && s.Name.Get("arm") == results.ArmControl:
				continue
			case reference != nil && s != reference && !f.Count:
				if c, _ := results.Compare(s, reference); c.Overhead != nil {
					e, f.Reference, f.HigherIsBetter = *c.Overhead, reference.Name.Get("arm"), false
				}
			}
			if f.Reference == "" && !f.Count {
				f.Machine = machine(s)
			}
			if c := r.Comparison(s.Name); c != nil {
				f.Workload = c.WorkloadSHA256[:min(len(c.WorkloadSHA256), 12)]
			}
			if f.Value, f.Samples = round(e.Center), e.N; e.Bounded() && !math.IsNaN(e.Hi-e.Lo) {
				f.Interval = &[2]float64{round(e.Lo), round(e.Hi)}
			}
			figures = append(figures, f)
		}
	}
	return figures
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
