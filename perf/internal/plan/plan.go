// Package plan turns a request and its suite into the comparisons to measure,
// for package perf. Everything that can be wrong with them is found here,
// before anything starts.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/suite"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/tiers"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// Defaults for what neither the suite nor the request says.
const (
	DefaultSuite     = "default"
	defaultPrecision = 0.02
)

// Plan is what to measure.
type Plan struct {
	// Request has absolute paths, so that it means the same from any folder.
	Request     request.Request
	Suite       string
	Comparisons []Comparison
	// Notes say what was left out, and why.
	Notes []string
	// OtherGuests are those of the workloads' scheduler configurations.
	OtherGuests []OtherGuest
	// GuestConfigs are what the measured guests get on some workload, where that is not what the user wrote for them.
	GuestConfigs []GuestConfig

	arms      *arms
	verifying bool
	// tierLimits are the suite's limits for all of a tier's comparisons together.
	tierLimits map[results.Tier]time.Duration
}

// Comparison is a comparison with the way to run each of its arms.
type Comparison struct {
	results.Comparison
	// Specs are in the order of Arms.
	Specs []arm.Spec
	// Planner is the tier's.
	Planner tier.Planner

	workload *workload.Workload
	// inMemory is set if the workload needs no more than a scheduler and its objects.
	inMemory bool
	// others are the plugins that run in every arm, and are not in-tree.
	others others
	// scheduledFirst is how many pods a scheduler has to place before the measured ones.
	scheduledFirst int
	// BlanksAnnotations is set if the workload's annotations lack their values.
	BlanksAnnotations bool
}

// New plans a request for the compiled plugins of catalog.
func New(r request.Request, catalog arm.Catalog) (*Plan, error) { return newPlan(r, catalog, false) }

// ForVerifying is [New] for a plan that is not measured. It has every plugin and
// workload of the suite, whatever their tiers, and every arm unless the request names some.
func ForVerifying(r request.Request, catalog arm.Catalog) (*Plan, error) {
	r.Tiers = nil
	return newPlan(r, catalog, true)
}

func newPlan(r request.Request, catalog arm.Catalog, verifying bool) (*Plan, error) {
	if err := option.Check(r); err != nil {
		return nil, err
	}
	loaded := workloads{}
	r, err := withAbsolutePaths(r, loaded)
	if err != nil {
		return nil, err
	}
	s, err := suite.Load(cmp.Or(r.Suite, DefaultSuite))
	if err != nil {
		return nil, err
	}
	if verifying {
		for i := range s.Entries {
			s.Entries[i].Tier = results.Cluster // It can represent every workload.
		}
	}
	entries := selectEntries(s.Entries, r)
	p := &Plan{Request: r, Suite: s.Name, verifying: verifying, tierLimits: s.TimeLimits}
	if p.arms, err = newArms(r, catalog, entries, verifying); err != nil {
		return nil, err
	}
	if err := p.arms.adoptConfiguredGuest(loaded); err != nil {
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
	if err := p.arms.rustLeftOut; err != nil {
		p.note("the arm %s is left out: %v", results.ArmRust, err)
	}
	for _, note := range p.arms.notes {
		p.note("%s", note)
	}
	p.noteMissingNatives()
	if err := p.arms.checkAllUsed(); err != nil {
		return nil, err
	}
	if len(p.Comparisons) == 0 {
		return nil, errors.New("nothing is left to measure: " + cmp.Or(append(p.Notes, "the suite has no comparison")...))
	}
	if err := p.checkGuestsUsed(); err != nil {
		return nil, err
	}
	if err := checkArgsUsed(r.GuestArgs, p.Comparisons); err != nil {
		return nil, err
	}
	if r.TimeLimit > 0 && slices.ContainsFunc(p.Comparisons, func(c Comparison) bool { return c.Precision == 0 }) {
		p.note("--time-limit does not cut short a fixed number of rounds; give --precision instead")
	}
	if len(r.Cores) > 0 && !slices.ContainsFunc(p.Comparisons, func(c Comparison) bool { return c.Tier.Info().Pinned }) {
		p.note("--cores applies only to the %s tier, which is not measured", results.Scheduler)
	}
	if r.Shard != "" {
		err = p.keepShard()
	}
	return p, err
}

func withAbsolutePaths(r request.Request, loaded workloads) (request.Request, error) {
	r.Workloads = slices.Clone(r.Workloads)
	r.Guests = slices.Clone(r.Guests)
	for i, ref := range r.Workloads {
		w, err := loaded.get(ref)
		if err != nil {
			return r, err
		}
		r.Workloads[i] = w.Ref()
	}
	var paths []*string
	if _, err := os.Stat(r.Suite); err == nil && !slices.Contains(suite.Names(), r.Suite) {
		paths = append(paths, &r.Suite)
	}
	if r.SchedulerConfig != "" {
		paths = append(paths, &r.SchedulerConfig)
	}
	for i := range r.Guests {
		paths = append(paths, &r.Guests[i].File)
	}
	for _, path := range paths {
		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return r, err
		}
	}
	return r, nil
}

// workloads loads each workload once.
type workloads map[string]*workload.Workload

func (ws workloads) get(ref string) (*workload.Workload, error) {
	if w, ok := ws[ref]; ok {
		return w, nil
	}
	w, err := workload.Load(ref)
	if err == nil {
		ws[ref] = w
		ws[w.Ref()] = w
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
	scheduler := schedulerOf(p.Request)
	if w, err = w.WithScheduler(scheduler); err != nil {
		return err
	}
	setUp, err := p.checkProfiles(w, results.Comparison{Plugin: e.Plugin}.Plugins())
	if err != nil {
		return err
	}
	scheduler.Without = setUp.leftOut
	if w, err = w.WithScheduler(scheduler); err != nil {
		return err
	}
	o := option.Override(e.Options, p.Request, option.Suite)
	w, err = w.Resized(apiobjects.Size{Nodes: e.Nodes, WarmupPods: o.WarmupPods, Pods: o.Pods})
	if err != nil {
		return err
	}
	c := Comparison{Planner: tiers.Of(e.Tier), workload: w, inMemory: w.Needs().BeyondScheduler() == "", Comparison: results.Comparison{
		Tier: e.Tier, Plugin: e.Plugin, Workload: w.Name(), WorkloadRef: w.Ref(), WorkloadFilesSHA256: w.Digest(),
		Nodes: w.Size().Nodes, WarmupPods: w.Size().WarmupPods, Pods: w.Size().Pods, Rounds: o.Rounds,
		SchedulerConfig: scheduler.ConfigFile, SchedulerName: scheduler.Name, AllowRemote: scheduler.AllowRemote, ProfilesLeftOut: scheduler.Without,
	}}
	c.BlanksAnnotations = w.BlanksAnnotations()
	if w.SchedulesWarmup() {
		c.scheduledFirst = c.WarmupPods
	}
	if c.WorkloadNotes, err = w.Notes(); err != nil {
		return err
	}
	if !w.SchedulesWarmup() && o.WarmupPods > 0 {
		p.note("--warmup-pods does not apply to %s, whose running pods take their place", w.Name())
	}
	if c.Specs, err = p.arms.specs(c.Plugins(), e.Arms, e.Tier, o.GuestArgs); err != nil {
		return err
	}
	if reason := c.Planner.Unsupported(w); reason != "" {
		p.note("the %s tier cannot represent %s, which --tier %s runs: %s", c.Tier, w.Name(), tiers.Supporting(w)[0], reason)
		return nil
	}
	if c.Tier.Info().PluginOnly && c.Plugin == names.PrioritySort && !p.verifying {
		p.note("the %s tier has no queue for %s to sort, which --tier %s has", c.Tier, c.Plugin, results.Scheduler)
		return nil
	}
	if !p.verifying {
		if err := p.checkRunnable(&c, w, setUp); err != nil {
			return err
		}
	}
	if err := p.noteGuestConfigs(c.Specs, w); err != nil {
		return err
	}
	if o.Rounds == 0 {
		c.Rounds = stats.MinRounds
		c.Precision = cmp.Or(o.Precision, defaultPrecision)
	}
	if c.Tier.Info().SampleTime > 0 {
		c.SampleTime = o.SampleTime
	}
	if c.Tier.Info().Pinned {
		if usable := runtime.NumCPU(); int(e.Cores) > usable {
			return fmt.Errorf("%d cores are asked for, and this process may use %d; give --cores %[2]d or less, or all", e.Cores, usable)
		}
		c.Cores = e.Cores
	}
	if c.Tier.Info().PluginOnly {
		c.Workers = e.Workers
		if e.Scan < c.Nodes {
			c.Scan = e.Scan
		}
	}
	c.Pairing = c.Planner.Pairing(w, c.Specs)
	if len(c.Specs) == 0 {
		if p.arms.rustLeftOut == nil {
			p.note("%s has none of the chosen arms in the %s tier", c.Plugin, c.Tier)
		}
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
	case e.Where != "" && !p.arms.all:
		return fmt.Errorf("%s is listed twice; remove one", c.ID())
	}
	return nil
}

// IsControl reports whether an arm is the reference a second time.
func (p *Plan) IsControl(arm string) bool { return p.arms.isControl(arm) }

// HashWorkloads gives each comparison its WorkloadSHA256. That takes a while, and only a run needs it.
func (p *Plan) HashWorkloads() error {
	byFiles := map[string]string{}
	for i, c := range p.Comparisons {
		if byFiles[c.WorkloadFilesSHA256] == "" {
			meaning, err := c.workload.Meaning()
			if err != nil {
				return err
			}
			byFiles[c.WorkloadFilesSHA256] = meaning
		}
		p.Comparisons[i].WorkloadSHA256 = byFiles[c.WorkloadFilesSHA256]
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
