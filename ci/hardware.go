package ci

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/perf/results"
)

// otherHardware describes two machines that the samples of a row come from, or
// returns "" if the files show only one.
func (c *comparison) otherHardware() string {
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	for _, b := range c.base.series.Hosts {
		for _, h := range c.head.series.Hosts {
			if differ(b.CPU, h.CPU) || differ(b.OS, h.OS) || differ(b.Arch, h.Arch) || b.GOMAXPROCS != h.GOMAXPROCS {
				return fmt.Sprintf("the base ran on %s and the head on %s", b, h)
			}
		}
	}
	return ""
}

// hardwareWarning says if the two sides are not known to come from one machine.
func hardwareWarning(comparisons []*comparison) []string {
	named := func(s *results.Series) bool {
		return slices.ContainsFunc(s.Hosts, func(h results.Host) bool { return h.CPU != "" })
	}
	for _, c := range comparisons {
		if c.base.series == nil || c.head.series == nil {
			continue
		}
		if machines := c.otherHardware(); machines != "" {
			return []string{machines + "; only overheads and counts are compared, and overheads too can differ between machines"}
		}
		if named(c.base.series) != named(c.head.series) {
			return []string{"only one side names its CPU; the gate takes both to be from the same machine"}
		}
	}
	return nil
}
