package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"

	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

const (
	// enoughNodes is how many a measured pod should fit. With one, the scheduler would skip scoring.
	enoughNodes = 2
	// mostAtOnce is more than any tier needs to keep the scheduler busy.
	mostAtOnce = 64
	// roomMargin is how many times as many pods as are let in at once should fit together, on average.
	roomMargin = 4
)

// selection is the pods of an imported cluster at one size.
type selection struct {
	// running lacks the pods that made room. Each of measured fits beside them.
	running, measured []imported.Pod
	// atOnce is for [Objects.AtOnce], and the first together of measured fit all at once, with room to spare.
	atOnce, together int
	notes            []string
}

// room asks the scheduler's default profile which pods fit into an imported cluster.
type room struct {
	ctx     context.Context
	state   *clusterstate.State
	profile *clusterstate.Profile
	store   *podStore
	random  *rand.Rand
	// running has the cluster's running pods, by their index, and nil for one that has made room.
	running []*v1.Pod
	// alike lists the indexes of the running pods of each namespace and spec.
	alike map[podClass][]int
}

type podClass struct {
	namespace string
	spec      int
}

// selectPods chooses the measured pods: the pending ones that fit, and then new ones like the running ones.
func (c *importedCluster) selectPods() (*selection, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r, err := newRoom(ctx, c.scaled)
	if err != nil {
		return nil, err
	}
	s, scheduler := &selection{}, c.source.SchedulerName()
	note := func(count int, what, detail string) {
		if count > 0 {
			s.notes = append(s.notes, imported.Omission{What: what, Count: count}.String()+detail)
		}
	}
	foreign := func(p imported.Pod) bool { return !p.PerNode && c.source.SchedulerOf(p) != scheduler }
	all := slices.Concat(c.source.Running, c.source.Pending)
	note(len(all)-len(slices.DeleteFunc(all, foreign)), "pods of other schedulers than "+scheduler+", which are not measured", "")

	pending := slices.DeleteFunc(slices.Clone(c.source.Pending), foreign)
	pending = imported.Spaced(pending, min(len(pending), c.size.Pods))
	fitting, whyNotPending, err := r.thoseThatFit(pending)
	if err != nil {
		return nil, err
	}
	// Pending pods that fit may take all places. Those that do not leave theirs to new pods.
	models := c.source.Draw(scheduler, c.size.Pods-len(fitting))
	if err := r.makeRoom(models); err != nil {
		return nil, err
	}
	drawn := len(models)
	models, whyNoModel, err := r.thoseThatFit(models)
	if err != nil {
		return nil, err
	}
	// A pod that has made room may be one that a pending pod needed.
	if fitting, _, err = r.thoseThatFit(fitting); err != nil {
		return nil, err
	}
	if len(fitting)+len(models) == 0 {
		return nil, fmt.Errorf("there is no pod to measure: none is pending or running that fits a node, other than static pods and those of DaemonSets%s", cmp.Or(whyNoModel, whyNotPending))
	}
	for i, p := range c.scaled.Running {
		if r.running[i] != nil {
			s.running = append(s.running, p)
		}
	}
	note(len(pending)-len(fitting), "pending pods that fit no node, and are not measured", whyNotPending)
	note(drawn-len(models), "new pods that fit no node, and are replaced by others", whyNoModel)
	note(len(c.scaled.Running)-len(s.running), "running pods that are taken off to make room for their like", "")

	if s.measured = fitting; len(models) == 0 {
		models = fitting
	}
	for i, p := range imported.Spaced(models, c.size.Pods-len(fitting)) {
		p.Name, p.Node = fmt.Sprintf("%s-new-%d", p.Name, i), ""
		s.measured = append(s.measured, p)
	}
	r.random.Shuffle(len(s.measured), func(i, j int) { s.measured[i], s.measured[j] = s.measured[j], s.measured[i] })
	return s, r.gauge(s)
}

func newRoom(ctx context.Context, cluster *imported.Cluster) (*room, error) {
	r := &room{ctx: ctx, store: newPodStore(cluster), random: rand.New(rand.NewPCG(1, 1)), alike: map[podClass][]int{}}
	objects, err := r.store.objects(cluster.Running)
	if err != nil {
		return nil, err
	}
	if r.state, err = clusterstate.New(ctx, objects.Namespaces); err != nil {
		return nil, err
	}
	cfg, err := latest.Default()
	if err != nil {
		return nil, err
	}
	if r.profile, err = r.state.Profile(ctx, &cfg.Profiles[0], nil); err != nil {
		return nil, err
	}
	for _, node := range objects.Nodes {
		r.state.SetNode(node)
	}
	r.running = objects.WarmupPods
	for i, p := range cluster.Running {
		class := podClass{p.Namespace, p.Spec}
		r.alike[class] = append(r.alike[class], i)
		if r.running[i], err = r.state.Bind(r.running[i], p.Node); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// filter tries a new pod like p, which it returns too.
func (r *room) filter(p imported.Pod, enough int) (*v1.Pod, clusterstate.Fit, error) {
	p.Node = ""
	pod, err := r.store.admit(p)
	if err != nil {
		return nil, clusterstate.Fit{}, err
	}
	pod.UID = r.store.ids.uid()
	fit, err := r.profile.Filter(r.ctx, pod, enough, r.random)
	return pod, fit, err
}

// shapeOf is equal for pods that fit the same nodes.
func shapeOf(p imported.Pod) string {
	return fmt.Sprint(p.Namespace, " ", p.Spec, " ", labels.Set(p.Labels))
}

// thoseThatFit returns the pods that fit a node, and an example of the others, for the end of a sentence.
func (r *room) thoseThatFit(pods []imported.Pod) (fitting []imported.Pod, example string, err error) {
	fits := map[string]bool{}
	for _, p := range pods {
		shape := shapeOf(p)
		if _, known := fits[shape]; !known {
			_, fit, err := r.filter(p, 1)
			if err != nil {
				return nil, "", err
			}
			if fits[shape] = len(fit.Feasible) > 0; !fits[shape] && example == "" {
				example = fmt.Sprintf(" (%s/%s: %.300s)", p.Namespace, p.Name, fit.Reason)
			}
		}
		if fits[shape] {
			fitting = append(fitting, p)
		}
	}
	return fitting, example, nil
}

// makeRoom takes running pods off the cluster until a new pod like each model
// has a choice of nodes, as the old pods of a rollout make way for the new.
// Otherwise a full cluster would be measured on its smallest pods alone.
func (r *room) makeRoom(models []imported.Pod) error {
	const mostTries = 4 * enoughNodes
	done := map[string]bool{}
	for _, model := range models {
		if done[shapeOf(model)] {
			continue
		}
		done[shapeOf(model)] = true
		_, fit, err := r.filter(model, enoughNodes)
		alike := r.alike[podClass{model.Namespace, model.Spec}]
		for _, i := range imported.Spaced(alike, min(len(alike), mostTries)) {
			if err != nil || len(fit.Feasible) == enoughNodes {
				break
			}
			old := r.running[i]
			if old == nil || slices.ContainsFunc(fit.Feasible, func(n fwk.NodeInfo) bool { return n.Node().Name == old.Spec.NodeName }) {
				continue
			}
			if err := r.state.Evict(old); err != nil {
				return err
			}
			var roomier clusterstate.Fit
			if _, roomier, err = r.filter(model, enoughNodes); err == nil && len(roomier.Feasible) > len(fit.Feasible) {
				fit, r.running[i] = roomier, nil
			} else if err == nil {
				r.running[i], err = r.state.Bind(old, old.Spec.NodeName)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gauge finds how many measured pods fit together. It places them one after the
// other, and starts afresh whenever one finds no room.
func (r *room) gauge(s *selection) error {
	pods := s.measured[:min(len(s.measured), maxImportedPods)]
	var placed []*v1.Pod
	starts := 1
	s.atOnce, s.together = mostAtOnce, len(pods)
	for next := 0; next < len(pods); {
		pod, fit, err := r.filter(pods[next], 1)
		switch {
		case err != nil:
			return err
		case len(fit.Feasible) > 0:
			pod, err = r.state.Bind(pod, fit.Feasible[0].Node().Name)
			placed, next = append(placed, pod), next+1
		case len(placed) == 0:
			return fmt.Errorf("pod %s fitted a node, and now fits none (%s)", pod.Name, fit.Reason)
		default:
			if starts++; starts == 2 {
				s.together = max(len(placed)/roomMargin, 1)
			}
			for _, pod := range placed {
				err = errors.Join(err, r.state.Evict(pod))
			}
			placed, s.atOnce = nil, min(max(len(pods)/starts/roomMargin, 1), mostAtOnce)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
