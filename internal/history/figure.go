package history

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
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
	// Cores is GOMAXPROCS. It is 0 for fuel, which no machine moves, and in format 1.
	Cores int `json:"cores,omitempty"`
	// Compilers names those of the program and of the arm's guests, if the result records them.
	Compilers string `json:"compilers,omitempty"`
	// Workload is the start of its hash, if the result records one.
	Workload string `json:"workload,omitempty"`
	// Method is 0 for a benchmark that is not schedbench's.
	Method results.Method `json:"method,omitempty"`
}

// Figure is what one run found for one series.
type Figure struct {
	Key
	// Package is that of another program's benchmark. Plain is the name without the parts that told
	// it from its namesakes in the run, if it has such. With these the series is followed when it gains or loses those.
	Package string       `json:"package,omitempty"`
	Plain   results.Name `json:"plainName,omitempty"`
	Value   float64      `json:"value"`
	// Interval is the 95% interval of Value, or nil if the samples were too few.
	Interval       *[2]float64 `json:"interval,omitempty"`
	Samples        int         `json:"samples"`
	HigherIsBetter bool        `json:"higherIsBetter,omitempty"`
	Count          bool        `json:"count,omitempty"`
	Setting
}

func (f Figure) origin() results.Origin {
	return results.Origin{Name: cmp.Or(f.Plain, f.Name), Package: f.Package, Procs: f.Cores}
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
				figures = append(figures, newFigure(r, s, results.Tracked(s, reference)))
			}
		}
	}
	return figures
}

// newFigure is what the store keeps of a series.
func newFigure(r *results.Result, s *results.Series, tracked results.Figure) Figure {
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
	origin := s.Origin()
	if !s.Metric.Exact {
		f.Cores = origin.Procs
	}
	if !s.Ours() {
		f.Package = origin.Package
	}
	if origin.Name != s.Name {
		f.Plain = origin.Name
	}
	if planned := r.Comparison(s.ID); planned != nil {
		f.Workload = planned.WorkloadSHA256[:min(len(planned.WorkloadSHA256), 12)]
		f.Compilers = compilers(r, s, planned)
	}
	return f
}

// compilers lists those whose versions bear on a series. Only a guest's own bears on its fuel.
func compilers(r *results.Result, s *results.Series, planned *results.Comparison) string {
	var all []string
	for _, folder := range r.Folders {
		if !s.Metric.Exact {
			all = append(all, folder.Run.Versions.Go)
		}
		for _, g := range folder.Run.Guests {
			if g.Arm == s.Arm && g.BuiltWith != "" && slices.Contains(planned.Plugins(), g.Plugin) {
				all = append(all, g.BuiltWith+" for the guest")
			}
		}
	}
	slices.Sort(all)
	return human.And(slices.Compact(all))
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
