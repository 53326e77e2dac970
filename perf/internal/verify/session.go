package verify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// evictEvery is how often a bound pod leaves a cluster that is not crowded.
const evictEvery = 3

// session is the running arms of a check. Their cluster states are kept alike.
type session struct {
	// arms starts with the reference.
	arms     []*running
	check    *Check
	env      arm.Environment
	limit    limit
	tally    *tally
	reporter *job.Reporter
	random   *rand.Rand
	signed   signatures
	// where names the cluster that is loaded.
	where string
}

// running is one arm of a session.
type running struct {
	*arm.Standalone
	// extender is held only to what its protocol can say: Filter, and coarse scores.
	extender bool
	nodes    []fwk.NodeInfo
	bound    []*v1.Pod
}

// limit lists the extension points to compare. It is empty for all.
type limit []string

func (l limit) has(at point.Point) bool { return len(l) == 0 || slices.Contains(l, at.String()) }

func (l limit) whole() bool {
	return len(l) == 0 || !slices.ContainsFunc(point.Benchmarked(), func(name string) bool { return !slices.Contains(l, name) })
}

func (c *Check) start(ctx context.Context, env arm.Environment) (*session, error) {
	s := &session{check: c, env: env, tally: &c.tally, reporter: c.Reporter, random: rand.New(rand.NewPCG(seed, 1)), signed: signatures{}}
	for _, spec := range c.Arms {
		s.reporter.Step(spec.Name, "loading the plugin")
		standalone, err := env.Standalone(ctx, spec)
		if err != nil {
			s.close()
			return nil, job.Blame(spec.Name, err)
		}
		s.arms = append(s.arms, &running{Standalone: standalone, extender: spec.Has(arm.Extender)})
		if guest := spec.Parts[0].Guest; guest != nil {
			s.limit = append(s.limit, guest.Args.ExtensionPoints...)
		}
	}
	for _, r := range s.arms {
		r.Driver.RawScores = !s.limit.has(point.NormalizeScore)
	}
	return s, nil
}

func (s *session) close() {
	for _, r := range s.arms {
		_ = r.Close() // The result stands either way.
	}
}

// change does the same to every arm's cluster state, side by side, and updates their snapshots.
func (s *session) change(do func(*running) error) error {
	s.reporter.Tick("changing " + s.where)
	var group errgroup.Group
	for _, r := range s.arms {
		group.Go(func() (err error) {
			if err = do(r); err == nil {
				r.nodes, err = r.State.Update()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("changing %s: %w", s.where, err)
	}
	return nil
}

// load replaces the cluster by that of objects.
func (s *session) load(objects *apiobjects.Set) error {
	return s.change(func(r *running) (err error) {
		if err := r.evict(len(r.bound)); err != nil {
			return err
		}
		for _, node := range r.nodes {
			if err := r.State.DeleteNode(node.Node().Name); err != nil {
				return err
			}
		}
		// The snapshot must drop the old nodes before new ones take their names.
		if _, err := r.State.Update(); err != nil {
			return err
		}
		r.bound, err = r.Populate(objects)
		return err
	})
}

// evict removes the n pods that were bound first.
func (r *running) evict(n int) error {
	for _, pod := range r.bound[:n] {
		if err := r.State.Evict(pod); err != nil {
			return err
		}
	}
	r.bound = r.bound[n:]
	return nil
}

// changeNodes makes a step's changes to nodes. The pods of a deleted node go with it.
func (r *running) changeNodes(objects *apiobjects.Set, step int) error {
	if len(objects.Churn) == 0 {
		return nil
	}
	errs := []error{r.ChangeNodes(objects, step)}
	r.bound = slices.DeleteFunc(r.bound, func(pod *v1.Pod) bool {
		orphan := !r.State.HasNode(pod.Spec.NodeName)
		if orphan {
			errs = append(errs, r.State.Evict(pod))
		}
		return orphan
	})
	return errors.Join(errs...)
}

func (r *running) bind(pod *v1.Pod, node string) error {
	bound, err := r.State.Bind(pod, node)
	r.bound = append(r.bound, bound)
	return err
}

// follow takes pods through the cluster of objects, which changes as they come.
// enough, unless it is nil, is told how many pods are done, and can leave the rest out.
func (s *session) follow(ctx context.Context, where string, objects *apiobjects.Set, pods []*v1.Pod, enough func(done int) bool) error {
	s.where = where
	if s.check.outOfTime() {
		return nil
	}
	if err := s.load(objects); err != nil {
		return err
	}
	// In a crowded cluster every answer would be no.
	crowd := max(len(objects.WarmupPods), 2*len(objects.Nodes))
	placed := ""
	for step, pod := range pods {
		if s.check.outOfTime() || enough != nil && enough(step) {
			break
		}
		err := s.change(func(r *running) error {
			if placed != "" {
				if err := r.bind(pods[step-1], placed); err != nil {
					return err
				}
			}
			if len(r.bound) > crowd || len(r.bound) > 0 && step%evictEvery == evictEvery-1 {
				if err := r.evict(1); err != nil {
					return err
				}
			}
			return r.changeNodes(objects, step)
		})
		placed = ""
		if err != nil {
			return err
		}
		if len(s.arms[0].nodes) == 0 {
			continue
		}
		q, err := s.question(ctx, pod, pods[s.random.IntN(len(pods))])
		if err != nil {
			return err
		}
		want, d, err := s.put(ctx, q)
		if err != nil {
			return err
		}
		if d != nil {
			return s.explain(ctx, q, d)
		}
		placed = want.placed
	}
	return nil
}

// call runs do, which calls an arm's plugin. A guest that traps is a failure, whatever do saw.
func (s *session) call(r *running, pod *v1.Pod, do func()) error {
	s.reporter.Step(r.Name, "answering for pod "+pod.Name+" of "+s.where)
	do()
	if err := r.Guests.Fault(); err != nil {
		cause := fmt.Sprintf("for pod %s of %s, %v", pod.Name, s.where, err)
		return &job.Failure{Arm: r.Name, Cause: cause, Objects: "\npod:\n" + show(pod)}
	}
	return nil
}

// put asks every arm a question. It returns the reference's answers, and the first difference from them.
func (s *session) put(ctx context.Context, q *question) (want *answers, d *difference, err error) {
	for _, r := range s.arms {
		var got *answers
		if err := s.call(r, q.pod, func() { got = s.ask(ctx, r, q, want) }); err != nil {
			return nil, nil, err
		}
		if want == nil {
			want = got
			s.tally.add(want, s.limit)
		} else if d := s.compare(r, q, want, got); d != nil {
			return want, d, nil
		}
	}
	if want.err != nil || !want.rejects(s.limit) {
		return want, nil, nil
	}
	d, err = s.compareHints(ctx, q)
	return want, d, err
}
