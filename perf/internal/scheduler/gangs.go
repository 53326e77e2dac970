package scheduler

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

const probing = "finding the pods that wait for each other"

// findGangs asks an arm that got stuck which pods wait for each other, since only its plugins know.
// If none do, it returns the arm's own error.
func (r *round) findGangs(stuck *stuckArm) (*apiobjects.Gangs, error) {
	j := r.Job
	j.Arms = slices.DeleteFunc(slices.Clone(j.Arms), func(spec arm.Spec) bool { return spec.Name != stuck.failure.Arm })
	g := &group{heap: r.timed.heap}
	defer g.kill()
	if err := g.start(j, r.Reporter); err != nil {
		return nil, err
	}
	r.Reporter.Send(job.Event{Note: probing, Moved: true, Children: g.pids()})
	if err := g.ready(); err != nil {
		return nil, err
	}
	start := startWith(r.objects)
	start.Plays = true
	// On one core it is certain when the scheduler has come to rest.
	if err := g.allTogether([]command{start, {Step: confine, Cores: 1}}, probing); err != nil {
		return nil, err
	}
	ask := func(c command) ([]types.UID, error) {
		replies, err := g.together(c, probing)
		if err != nil {
			return nil, err
		}
		return replies[0].Bound, nil
	}

	known := r.objects.Gangs()
	warmUp := prober{ask: ask, objects: r.objects, pods: r.objects.WarmupPods, stay: true}
	if err := warmUp.run(known.Warmup); err != nil {
		return nil, err
	}
	measured := prober{ask: ask, objects: r.objects, pods: r.objects.Pods}
	if err := measured.run(known.Measured); err != nil {
		return nil, err
	}
	if len(warmUp.gangs) == len(known.Warmup) && len(measured.gangs) == len(known.Measured) {
		return nil, stuck
	}
	return &apiobjects.Gangs{Warmup: warmUp.gangs, Measured: measured.gangs}, nil
}

// prober gives a scheduler some pods one by one. Those that are bound upon the same arrival are a gang.
//
// A gang of measured pods leaves at once, so each is known to need no other. Pods that are then
// left over, such as those beyond a gang's minimum, join the gang upon whose return they are bound.
type prober struct {
	// ask gives the scheduler a command, and returns the pods that it has bound since the last.
	ask     func(command) ([]types.UID, error)
	objects *apiobjects.Set
	pods    []*v1.Pod
	// stay is set if the pods stay on their nodes.
	stay bool

	gangs [][]int
	// unbound has the pods that the scheduler has yet to bind, with their arrivals.
	unbound map[types.UID]*arrival
}

// arrival is pods that are known to come together.
type arrival struct {
	indexes []int
	copies  []*v1.Pod
	// unbound counts the copies without a node.
	unbound int
}

// run fills gangs, each with one or more of the known ones.
func (p *prober) run(known [][]int) error {
	p.unbound = map[types.UID]*arrival{}
	for _, gang := range known {
		if err := p.addGang(p.arrive(gang)); err != nil {
			return err
		}
	}
	if err := p.addGang(command{Step: probe, Retry: true}); err != nil {
		return err
	}
	for i := 0; i < len(p.gangs) && len(p.unbound) > 0 && !p.stay; i++ {
		again := p.arrive(p.gangs[i])
		again.Retry = true
		bound, err := p.take(again)
		if err != nil {
			return err
		}
		p.gangs[i] = union(p.gangs[i], bound)
	}
	if len(p.unbound) == 0 {
		return nil
	}
	// Unless a timer releases these, the arm says why they cannot be bound.
	return p.addGang(command{Step: probe, Awaited: slices.Collect(maps.Keys(p.unbound))})
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// addGang makes a gang of the pods that are bound upon a command, if there are any.
func (p *prober) addGang(c command) error {
	bound, err := p.take(c)
	if len(bound) > 0 {
		p.gangs = append(p.gangs, bound)
	}
	return err
}

// arrive returns the command that creates copies of some pods, and their belongings.
func (p *prober) arrive(indexes []int) command {
	c := command{Step: probe}
	originals := apiobjects.Pick(p.pods, indexes)
	for _, belonging := range belongingsOf(p.objects, originals) {
		c.Changes = append(c.Changes, change{Object: encode(belonging)})
	}
	a := &arrival{indexes: indexes, unbound: len(indexes)}
	for _, original := range originals {
		pod := original.DeepCopy()
		if !p.stay {
			pod.UID = uuid.NewUUID()
			pod.Name = apiobjects.CopyName(pod.Name, "p"+string(pod.UID[:8]))
		}
		a.copies = append(a.copies, pod)
		p.unbound[pod.UID] = a
		c.Changes = append(c.Changes, change{Object: encode(pod)})
	}
	return c
}

// take gives the scheduler a command, and returns the pods of the arrivals that are thereby bound whole. Those leave, unless pods stay.
func (p *prober) take(c command) (gang []int, err error) {
	for {
		bound, err := p.ask(c)
		if err != nil {
			return nil, err
		}
		c = command{Step: probe}
		for _, uid := range bound {
			a := p.unbound[uid]
			if a == nil {
				continue
			}
			delete(p.unbound, uid)
			a.unbound--
			if a.unbound == 0 {
				gang = append(gang, a.indexes...)
				c.Changes = append(c.Changes, p.leave(a)...)
			}
		}
		if len(c.Changes) == 0 {
			slices.Sort(gang)
			return gang, nil
		}
	}
}

// leave returns the changes that take an arrival out of the cluster, if it is to go.
func (p *prober) leave(a *arrival) (changes []change) {
	if p.stay {
		return nil
	}
	for _, pod := range a.copies {
		changes = append(changes, change{Object: encode(pod), Delete: true})
	}
	for _, belonging := range belongingsOf(p.objects, apiobjects.Pick(p.pods, a.indexes)) {
		changes = append(changes, change{Object: encode(belonging), Delete: true})
	}
	return changes
}
