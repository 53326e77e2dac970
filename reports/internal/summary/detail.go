package summary

import (
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Detail is what an arm's sample files hold beyond its benchmark lines.
type Detail struct {
	Arm     string
	samples []*results.Sample
}

// Details reads the sample files of each arm that has some. A file that cannot
// be read is left out, and named among the problems.
func (c *Comparison) Details() (details []Detail, problems []string) {
	for _, arm := range c.Arms {
		d, unread := c.detail(arm)
		problems = append(problems, unread...)
		if len(d.samples) > 0 {
			details = append(details, d)
		}
	}
	return details, problems
}

func (c *Comparison) detail(arm string) (d Detail, problems []string) {
	d.Arm = arm
	if c.Folder == nil {
		return d, nil
	}
	damaged := func(l results.Latency) bool { return len(l.Percentiles) != results.NumPercentiles }
	for _, ref := range c.Folder.Run.Finished {
		if ref.Comparison != c.ID || ref.Arm != arm {
			continue
		}
		sample, err := c.Folder.Sample(ref)
		if err == nil && (slices.ContainsFunc(sample.Points, damaged) || sample.Scheduling != nil && damaged(*sample.Scheduling)) {
			err = fmt.Errorf("%s is damaged: a latency does not have %d percentiles", ref.File, results.NumPercentiles)
		}
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		d.samples = append(d.samples, sample)
	}
	return d, problems
}

// Progress is when pods were bound.
type Progress struct {
	// Pods are ascending counts, from 0 to all.
	Pods []int
	// Rounds holds, for each round, the nanoseconds until each count was bound.
	Rounds [][]float64
	Median []float64
}

// ProgressSteps is how many steps a [Progress] takes from no pod to all.
const ProgressSteps = 40

// Progress returns nil if no sample has bind times.
func (d Detail) Progress() *Progress {
	var rounds [][]time.Duration
	for _, s := range d.samples {
		if len(s.BindTimes) > 0 {
			rounds = append(rounds, s.BindTimes)
		}
	}
	if len(rounds) == 0 {
		return nil
	}
	pods := len(slices.MinFunc(rounds, func(a, b []time.Duration) int { return len(a) - len(b) }))
	p := &Progress{Rounds: make([][]float64, len(rounds))}
	for step := range ProgressSteps + 1 {
		bound := (step*pods + ProgressSteps - 1) / ProgressSteps
		p.Pods = append(p.Pods, bound)
		for i, times := range rounds {
			var at time.Duration
			if bound > 0 {
				at = times[bound-1]
			}
			p.Rounds[i] = append(p.Rounds[i], float64(at))
		}
	}
	p.Median = medians(p.Rounds)
	return p
}

// Percentiles gives the [percentiles] of a point, or nil if the arm did not run there.
func (d Detail) Percentiles(point string) []float64 {
	var rounds []results.Latency
	for _, s := range d.samples {
		if i := slices.IndexFunc(s.Points, func(l results.Latency) bool { return l.Point == point }); i >= 0 {
			rounds = append(rounds, s.Points[i])
		}
	}
	return percentiles(rounds)
}

// Scheduling gives the [percentiles] of a pod's scheduling time, or nil if no sample has it.
func (d Detail) Scheduling() []float64 {
	var rounds []results.Latency
	for _, s := range d.samples {
		if s.Scheduling != nil {
			rounds = append(rounds, *s.Scheduling)
		}
	}
	return percentiles(rounds)
}

// percentiles goes from the least duration of all rounds to the greatest. Each
// percentile in between is the median of the rounds'.
func percentiles(rounds []results.Latency) []float64 {
	rows := make([][]float64, len(rounds))
	for i, round := range rounds {
		for _, ns := range round.Percentiles {
			rows[i] = append(rows[i], float64(ns))
		}
	}
	all := medians(rows)
	for _, row := range rows {
		last := len(row) - 1
		all[0] = min(all[0], row[0])
		all[last] = max(all[last], row[last])
	}
	return all
}

// Guest sums up the rounds: figures per pod by their mean, the others by their
// median, and as uncalled the points that no round called. It returns nil if the arm runs no guest.
func (d Detail) Guest() *results.GuestUsage {
	var usage results.GuestUsage
	var sizes [][]float64
	var guestCalls, hostCalls, copied, allocated []float64
	for _, s := range d.samples {
		g := s.Guest
		if g == nil {
			continue
		}
		if len(sizes) == 0 {
			usage.Uncalled = slices.Clone(g.Uncalled)
		}
		usage.Uncalled = slices.DeleteFunc(usage.Uncalled, func(point string) bool { return !slices.Contains(g.Uncalled, point) })
		// A compilation and a load from the cache have no meaningful median.
		if len(sizes) == 0 || usage.CompileCached && !g.CompileCached {
			usage.CompileTime = g.CompileTime
			usage.CompileCached = g.CompileCached
		}
		sizes = append(sizes, []float64{float64(g.Instances), float64(g.LinearMemoryBytes), float64(g.StartupTime), float64(g.CollectionTime)})
		guestCalls = append(guestCalls, g.GuestCallsPerPod)
		hostCalls = append(hostCalls, g.HostCallsPerPod)
		copied = append(copied, g.BytesCopiedPerPod)
		if g.AllocatedBytesPerPod != nil {
			allocated = append(allocated, *g.AllocatedBytesPerPod)
		}
	}
	if len(sizes) == 0 {
		return nil
	}
	m := medians(sizes)
	usage.Instances = int(m[0] + 0.5)
	usage.LinearMemoryBytes = uint64(m[1])
	usage.StartupTime = time.Duration(m[2])
	usage.CollectionTime = time.Duration(m[3])
	usage.GuestCallsPerPod = stats.Average(guestCalls)
	usage.HostCallsPerPod = stats.Average(hostCalls)
	usage.BytesCopiedPerPod = stats.Average(copied)
	if len(allocated) > 0 {
		usage.AllocatedBytesPerPod = new(stats.Average(allocated))
	}
	return &usage
}

// Settings returns those of the scheduler, or nil in a tier without one.
func (d Detail) Settings() *results.Settings { return d.samples[0].Settings }

// Turns adds up the rounds' turns. Both counts are 0 in a tier that does not record them.
func (d Detail) Turns() (counted, retaken int) {
	for _, s := range d.samples {
		if s.Turns != nil {
			counted += s.Turns.Counted
			retaken += s.Turns.Retaken
		}
	}
	return counted, retaken
}

// medians gives the median of each column of rows, which are equally long.
func medians(rows [][]float64) []float64 {
	if len(rows) == 0 {
		return nil
	}
	centers := make([]float64, len(rows[0]))
	column := make([]float64, len(rows))
	for i := range centers {
		for j, row := range rows {
			column[j] = row[i]
		}
		centers[i] = stats.Quantile(column, 0.5)
	}
	return centers
}
