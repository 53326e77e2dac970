package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/verify/vary"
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
	// asked counts the questions so far.
	asked   int
	pending pendingPods
	// objects are those that are neither nodes nor pods.
	objects *vary.Objects
	// preempts is set if some questions end in preemption, and tieBreaks is then as the constant of that name.
	preempts  bool
	tieBreaks int
	// sawTie is set once the reference has made two different choices for one question.
	sawTie bool
	// shortPause is from [pauses]. doubted is the disagreement of the run before, if there was one.
	shortPause time.Duration
	doubted    *disagreement
}

// running is one arm of a session.
type running struct {
	*arm.Standalone
	// extender is held only to what its protocol can say: Filter, and coarse scores.
	extender bool
	nodes    []fwk.NodeInfo
	bound    []*v1.Pod
	// activatesMore is set once the arm has activated a pod that the reference did not in the calls for a question.
	activatesMore bool
	// starts counts the pods that have started.
	starts int
	// profile has the filters and scorers that the arm's PostFilter may run. profileReads are the resources that only they read.
	profile      *clusterstate.Profile
	profileReads []schema.GroupResource
}

// limit lists the extension points to compare. It is empty for all.
type limit []string

func (l limit) has(at point.Point) bool { return len(l) == 0 || slices.Contains(l, at.String()) }

func (l limit) whole() bool {
	return len(l) == 0 || !slices.ContainsFunc(point.Benchmarked(), func(name string) bool { return !slices.Contains(l, name) })
}

func (c *Check) start(ctx context.Context, env arm.Environment) (*session, error) {
	s := &session{
		check: c, env: env, tally: &c.tally, reporter: c.Reporter,
		random: rand.New(rand.NewPCG(seed, 1)), signed: signatures{}, pending: pendingPods{}, tieBreaks: tieBreaks,
	}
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
		r.State.RecordActivations()
		r.Driver.RawScores = !s.limit.has(point.NormalizeScore)
	}
	var others []apiobjects.Object
	for _, namespace := range env.Namespaces {
		others = append(others, namespace)
	}
	var err error
	if s.objects, err = vary.New(s.random, append(others, env.Others...), s.arms[0].State.ResourceOf); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *session) close() {
	for _, r := range s.arms {
		_ = r.Close() // The result stands either way.
	}
}

// change takes the same steps in every arm's cluster state, side by side. Then the arms' snapshots and informers catch up.
func (s *session) change(steps ...step) error {
	s.reporter.Tick("changing " + s.where)
	var group errgroup.Group
	for _, r := range s.arms {
		group.Go(func() (err error) {
			for _, do := range steps {
				if err := do(r); err != nil {
					return err
				}
			}
			r.nodes, err = r.State.Update()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("changing %s: %w", s.where, err)
	}
	s.pause()
	for _, r := range s.arms {
		if err := r.State.Settle(); err != nil {
			return job.Blame(r.Name, err)
		}
	}
	return nil
}

// load replaces the cluster's nodes and pods by those of objects. All that are not bound are listed as pending.
func (s *session) load(objects *apiobjects.Set) error {
	if err := s.endWaiting(); err != nil {
		return err
	}
	leaving := s.pending.sorted()
	clear(s.pending)
	steps := []step{func(r *running) error { return r.empty(leaving) }, func(r *running) (err error) {
		started := *objects
		started.WarmupPods = nil
		for _, pod := range objects.WarmupPods {
			started.WarmupPods = append(started.WarmupPods, r.started(pod))
		}
		r.bound, err = r.Populate(&started)
		return err
	}}
	for _, pod := range slices.Concat(objects.PendingPods, objects.Pods) {
		steps = append(steps, s.listPending(pod))
	}
	return s.change(steps...)
}

// empty removes all nodes, the pods on them, and the given pending ones.
func (r *running) empty(pending []*v1.Pod) error {
	for _, pod := range pending {
		r.State.DeletePending(pod)
	}
	if err := r.evict(len(r.bound)); err != nil {
		return err
	}
	for _, node := range r.nodes {
		if err := r.State.DeleteNode(node.Node().Name); err != nil {
			return err
		}
	}
	// The snapshot must drop the old nodes before new ones take their names.
	_, err := r.State.Update()
	return err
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
	// outcome is what the last question's answers do to the cluster.
	var outcome []step
	for i := range pods {
		if s.check.outOfTime() || enough != nil && enough(i) {
			break
		}
		s.asked++
		turnOver := func(r *running) error {
			if len(r.bound) > crowd || len(r.bound) > 0 && i%evictEvery == evictEvery-1 {
				if err := r.evict(1); err != nil {
					return err
				}
			}
			return r.changeNodes(objects, i)
		}
		if err := s.change(slices.Concat(outcome, []step{turnOver}, s.changePods(pods[i:]))...); err != nil {
			return err
		}
		// Two informers take their changes in side by side, so the order would be left to chance.
		if err := s.changeObjects(pods[i]); err != nil {
			return err
		}
		outcome = nil
		if len(s.arms[0].nodes) == 0 {
			continue
		}
		pod := cmp.Or(s.pending[cache.MetaObjectToName(pods[i])], pods[i])
		q, err := s.question(ctx, pod, pods[(i+1)%len(pods)], pods[s.random.IntN(len(pods))])
		if err != nil {
			return err
		}
		want, d, err := s.put(ctx, q)
		if err != nil {
			return err
		}
		if d != nil {
			return &disagreement{q, d, s.asked}
		}
		outcome = s.outcome(pod, want)
	}
	return s.change(outcome...)
}

// outcome returns what the reference's answers do to every arm's cluster.
func (s *session) outcome(pod *v1.Pod, want *answers) []step {
	steps := s.afterWaiting(pod, want)
	if want.placed == "" {
		return steps
	}
	delete(s.pending, cache.MetaObjectToName(pod))
	return append(steps, func(r *running) error { return r.bind(pod, want.placed) })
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
			continue
		}
		if err := s.allowTie(ctx, q, want, got); err != nil {
			return nil, nil, err
		}
		if d := s.compare(r, q, want, got); d != nil {
			return want, d, nil
		}
	}
	if want.err != nil || !want.rejects(s.limit) {
		return want, nil, nil
	}
	d, err = s.compareHints(ctx, q)
	return want, d, err
}
