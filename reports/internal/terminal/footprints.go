package terminal

import (
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// footprints prints each guest's size, and the start-up time and memory that it adds.
func (p *printer) footprints(all []summary.Footprint) {
	if len(all) == 0 {
		return
	}
	added := func(kind human.Kind, e *results.Estimate) field {
		if e == nil {
			return field{"  -", plain, true}
		}
		return field{"  " + kind.Signed(e.Center), plain, true}
	}
	rows := []row{{fields: []field{{text: "  arm", style: dim}, {"  size", dim, true}, {"  start-up", dim, true}, {"  memory", dim, true}, {"  peak mem", dim, true}}}}
	for i, f := range all {
		r := row{fields: []field{{text: "  " + human.Line(f.Arm)}, {"  " + human.Bytes.Format(float64(f.Bytes)), plain, true},
			added(human.KindOf(results.UnitStartup), f.Startup), added(human.Bytes, f.Resident), added(human.Bytes, f.Peak)}}
		if i == 0 || all[i-1].Plugin != f.Plugin {
			r.title = f.Plugin + ", " + f.Setting
		}
		rows = append(rows, r)
	}
	p.paragraph(summary.FootprintTitle, "", "", bold)
	widths, _ := measure(rows)
	for _, r := range rows {
		p.row(r, widths)
	}
	p.WriteString("\n")
}
