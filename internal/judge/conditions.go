package judge

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// otherHardware describes two machines that the samples of a row come from, or
// returns "" if the files show only one.
func (p *Pair) otherHardware() string {
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	for _, b := range p.base.series.Hosts {
		for _, h := range p.head.series.Hosts {
			if differ(b.CPU, h.CPU) || differ(b.OS, h.OS) || differ(b.Arch, h.Arch) || b.GOMAXPROCS != h.GOMAXPROCS {
				return fmt.Sprintf("the base ran on %s and the head on %s", b, h)
			}
		}
	}
	return ""
}

// hardwareWarning says if the two sides are not known to come from one machine.
func hardwareWarning(pairs []*Pair) []string {
	named := func(s *results.Series) bool {
		return slices.ContainsFunc(s.Hosts, func(h results.Host) bool { return h.CPU != "" })
	}
	for _, p := range pairs {
		if p.base.series == nil || p.head.series == nil {
			continue
		}
		if machines := p.otherHardware(); machines != "" {
			return []string{machines + "; only overheads and counts are compared, and overheads too can differ between machines"}
		}
		if named(p.base.series) != named(p.head.series) {
			return []string{"only one side names its CPU; the gate takes both to be from the same machine"}
		}
	}
	return nil
}

// methodsDiffer reports whether two versions of schedbench's method measured the
// row. A change in it could then be the method's, and a lack of one could hide the code's.
func (p *Pair) methodsDiffer() bool {
	return p.base.series != nil && p.head.series != nil && p.base.series.Method.Differs(p.head.series.Method)
}

// methodWarning says if some row cannot be judged for that reason.
func methodWarning(pairs []*Pair) []string {
	i := slices.IndexFunc(pairs, (*Pair).methodsDiffer)
	if i < 0 {
		return nil
	}
	return []string{fmt.Sprintf("the base was measured by version %d of schedbench's method and the head by version %d, "+
		"which give different figures for the same code; measure both with one release of schedbench",
		pairs[i].base.series.Method, pairs[i].head.series.Method)}
}
