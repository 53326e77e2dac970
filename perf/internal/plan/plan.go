// Package plan turns a suite and the user's flags into the comparisons to
// measure. Everything that can be wrong with them is found here, before
// anything starts.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/suite"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// Defaults for what neither the suite nor a flag says.
const (
	DefaultSuite      = "default"
	defaultSampleTime = 300 * time.Millisecond
	cycleRounds       = 10
	clusterRounds     = results.MinRounds
)

// Plan is what to measure.
type Plan struct {
	// Request has absolute paths, so that it means the same from any folder.
	Request     Request
	Suite       string
	Comparisons []Comparison
	// Notes say what was left out, and why.
	Notes []string

	arms *arms
}

// Comparison is a comparison with the way to run each of its arms.
type Comparison struct {
	results.Comparison
	// Specs are in the order of Arms.
	Specs []arm.Spec
}

// New plans a request for the compiled plugins of catalog.
func New(request Request, catalog arm.Catalog) (*Plan, error) {
	request, err := request.checked()
	if err != nil {
		return nil, err
	}
	s, err := suite.Load(cmp.Or(request.Suite, DefaultSuite))
	if err != nil {
		return nil, err
	}
	loaded := workloads{}
	request.Workloads = slices.Clone(request.Workloads)
	for i, ref := range request.Workloads {
		w, err := loaded.get(ref)
		if err != nil {
			return nil, err
		}
		request.Workloads[i] = w.Ref()
	}
	entries := selectEntries(s.Entries, request)
	p := &Plan{Request: request, Suite: s.Name}
	if p.arms, err = newArms(request, catalog, entries); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := p.add(e, loaded); err != nil {
			if e.Where != "" {
				err = fmt.Errorf("%s: %w", e.Where, err)
			}
			return nil, err
		}
	}
	for _, name := range request.Plugins {
		if near := yamlfile.Nearest(name, p.arms.natives); len(request.Guests) > 0 && near != "" && near != name {
			p.note("%s is taken as a plugin of your own, with no native arm to verify or compare with; did you mean --plugin %s?", name, near)
		}
	}
	if err := p.arms.checkAllUsed(p.Comparisons); err != nil {
		return nil, err
	}
	if len(p.Comparisons) == 0 {
		return nil, errors.New("nothing is left to measure: " + cmp.Or(append(p.Notes, "the suite has no comparison")...))
	}
	if request.Shard != "" {
		err = p.keepShard()
	}
	return p, err
}

// workloads loads each workload once.
type workloads map[string]*workload.Workload

func (ws workloads) get(ref string) (*workload.Workload, error) {
	if w, ok := ws[ref]; ok {
		return w, nil
	}
	w, err := workload.Load(ref)
	if err == nil {
		ws[ref], ws[w.Ref()] = w, w
	}
	return w, err
}

func (p *Plan) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

func (p *Plan) add(e suite.Entry, loaded workloads) error {
	w, err := loaded.get(cmp.Or(e.Workload, HomeWorkload(e.Plugin)))
	if err != nil {
		return err
	}
	r := p.Request
	w, err = w.Resized(workload.Size{Nodes: e.Nodes, WarmupPods: cmp.Or(r.WarmupPods, e.WarmupPods), Pods: cmp.Or(r.Pods, e.Pods)})
	if err != nil {
		return err
	}
	c := Comparison{Comparison: results.Comparison{
		Tier: e.Tier, Plugin: e.Plugin, Workload: w.Name(), WorkloadRef: w.Ref(), WorkloadSHA256: w.Digest(),
		Nodes: w.Size().Nodes, WarmupPods: w.Size().WarmupPods, Pods: w.Size().Pods, Rounds: cmp.Or(r.Rounds, e.Rounds, clusterRounds),
	}}
	if c.Specs, err = p.arms.specs(c.Plugins(), e.Arms, e.Tier); err != nil {
		return err
	}
	if e.Tier == results.Cycle {
		if obstacle := w.Needs().BeyondPlugin(); obstacle != "" {
			p.note("the cycle tier cannot represent %s, which only --tier cluster runs: %s", w.Name(), obstacle)
			return nil
		}
		c.Rounds, c.SampleTime, c.Workers = cmp.Or(r.Rounds, e.Rounds, cycleRounds), cmp.Or(r.SampleTime, e.SampleTime, defaultSampleTime), e.Workers
		if e.Scan < c.Nodes {
			c.Scan = e.Scan
		}
	}
	if len(c.Specs) == 0 {
		p.note("%s has none of the chosen arms in the %s tier", c.Plugin, c.Tier)
		return nil
	}
	for _, spec := range c.Specs {
		c.Arms = append(c.Arms, spec.Name)
	}
	i := slices.IndexFunc(p.Comparisons, func(other Comparison) bool { return other.ID() == c.ID() })
	switch {
	case i < 0:
		p.Comparisons = append(p.Comparisons, c)
	case p.Comparisons[i].WorkloadRef != c.WorkloadRef:
		return fmt.Errorf("%s and %s would both be called %s in the results; rename the case or the workload in one", p.Comparisons[i].WorkloadRef, c.WorkloadRef, c.Workload)
	case e.Where != "":
		return fmt.Errorf("%s is listed twice; remove one", c.ID())
	}
	return nil
}

// Record is the plan as run.json has it.
func (p *Plan) Record() results.Plan {
	record := results.Plan{Suite: p.Suite, Shard: p.Request.Shard, Profiles: !p.Request.NoProfiles, Comparisons: []results.Comparison{}}
	for _, c := range p.Comparisons {
		record.Comparisons = append(record.Comparisons, c.Comparison)
	}
	return record
}

// keepShard deals out whole comparisons, longest first, each to the shard with
// the least to do. Every shard works out the same deal.
func (p *Plan) keepShard() error {
	index, count, err := parseShard(p.Request.Shard)
	if err != nil {
		return err
	}
	if count > len(p.Comparisons) {
		return fmt.Errorf("--shard %s: the plan has only %d comparisons, and one is never split; use that many shards or fewer", p.Request.Shard, len(p.Comparisons))
	}
	p.Request.Shard = fmt.Sprintf("%d/%d", index, count)
	cost := func(c Comparison) time.Duration { return c.Estimate(!p.Request.NoProfiles) }
	longestFirst := slices.Clone(p.Comparisons)
	slices.SortStableFunc(longestFirst, func(a, b Comparison) int { return cmp.Compare(cost(b), cost(a)) })
	loads := make([]time.Duration, count)
	shardOf := map[string]int{}
	for _, c := range longestFirst {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += cost(c)
		shardOf[c.ID()] = least + 1
	}
	p.Comparisons = slices.DeleteFunc(p.Comparisons, func(c Comparison) bool { return shardOf[c.ID()] != index })
	return nil
}
