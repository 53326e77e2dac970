package scheduler

import (
	"errors"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/pacing"
)

// group is a process for each of a job's arms, in their order.
type group struct {
	processes []*process
	reporter  *job.Reporter
	// heap is the coordinator's own collector.
	heap *pacing.Collector
}

// start starts the processes, and does not wait for them; see [group.ready].
func (g *group) start(j job.Job, reporter *job.Reporter) error {
	g.reporter = reporter
	for _, spec := range j.Arms {
		p, err := startProcess(j, spec, reporter)
		if err != nil {
			return err
		}
		g.processes = append(g.processes, p)
	}
	return nil
}

// ready waits until the processes have started, and stops them.
func (g *group) ready() error {
	for _, p := range g.processes {
		if _, err := p.await("starting"); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) pids() (pids []int) {
	for _, p := range g.processes {
		pids = append(pids, p.pid())
	}
	return pids
}

func (g *group) kill() {
	for _, p := range g.processes {
		p.kill()
	}
	g.processes = nil
}

// confine gives all the processes the same cores, and returns how it did.
func (g *group) confine(cores results.Cores) (turns results.Turns, err error) {
	if cores == results.AllCores {
		return turns, nil
	}
	cpus := machine.PickCores(int(cores))
	var refusal error
	for _, p := range g.processes {
		refusal = errors.Join(refusal, machine.Pin(p.pid(), cpus))
	}
	if refusal != nil {
		turns.Unpinned = true
	} else {
		turns.CPUs = cpus
	}
	_, err = g.together(command{Step: confine, Cores: int(cores)}, "setting the cores")
	return turns, err
}

// inTurn gives every arm the same command, one at a time and in random order. It returns their replies.
func (g *group) inTurn(c command, note string) ([]*reply, error) {
	g.betweenCommands(note)
	replies := make([]*reply, len(g.processes))
	for _, i := range rand.Perm(len(g.processes)) {
		var err error
		if replies[i], err = g.processes[i].do(c, note); err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// together is [group.inTurn] for a command whose time does not count. The arms carry it out at once.
func (g *group) together(c command, note string) ([]*reply, error) {
	g.betweenCommands(note)
	replies := make([]*reply, len(g.processes))
	var all errgroup.Group
	for i, p := range g.processes {
		all.Go(func() (err error) {
			replies[i], err = p.do(c, note)
			return err
		})
	}
	return replies, all.Wait()
}

// allTogether is [group.together] for a list of commands.
func (g *group) allTogether(commands []command, note string) error {
	for _, c := range commands {
		if _, err := g.together(c, note); err != nil {
			return err
		}
	}
	return nil
}

// betweenCommands does the coordinator's own chores, while no arm runs.
func (g *group) betweenCommands(note string) {
	g.reporter.Tick(note)
	g.heap.CollectIfDue()
}

// fill has the started schedulers bind the warm-up pods, and then measured ones until the cluster is steady.
func (g *group) fill(s *script, warmUp []command) error {
	if err := g.allTogether(warmUp, "scheduling the warm-up pods"); err != nil {
		return err
	}
	for !s.full() {
		if _, err := g.together(s.fill(), "filling the cluster"); err != nil {
			return err
		}
	}
	return nil
}
