package selection

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/imported"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

const (
	// enoughNodes is how many a measured pod should fit. With one, the scheduler would skip scoring.
	enoughNodes = 2
	// mostAtOnce is more than any tier needs to keep the scheduler busy.
	mostAtOnce = 64
	// A turn admits a quarter of the pods that fit together on average.
	admitOneIn = 4
	// To try one pod, a filter may compare it with every running pod. The pods that are tried
	// are limited to about mostComparisons in all, and repeat if more are to be measured.
	mostComparisons, leastTrials = 30_000_000, 200
)

// room asks the measured profile's in-tree filters which pods fit into an imported cluster.
type room struct {
	ctx     context.Context
	state   *clusterstate.State
	profile *clusterstate.Profile
	store   *podStore
	claims  *newClaims
	random  *rand.Rand
	// running has the cluster's running pods, by their index, and nil for one that has made room.
	running []*v1.Pod
	// untried lists the indexes of the running pods that may yet make room.
	untried map[podClass][]int
	// choices has the answers so far, by what a pod's fit depends on.
	choices map[string]clusterstate.Fit
	// trials is how many different pods there is time to try.
	trials int
}

type podClass struct {
	namespace string
	spec      int
}

func newRoom(ctx context.Context, cluster *imported.Cluster, schedulerConfig string) (*room, error) {
	r := &room{ctx: ctx, store: newPodStore(cluster), random: rand.New(rand.NewPCG(1, 1)), untried: map[podClass][]int{}, choices: map[string]clusterstate.Fit{}}
	r.trials = max(mostComparisons/max(len(cluster.Running), 1), leastTrials)
	set, err := r.store.set(cluster.Running)
	if err != nil {
		return nil, err
	}
	if r.state, err = clusterstate.New(ctx, set.Namespaces, set.Others...); err != nil {
		return nil, err
	}
	cfg, err := schedconfig.Decode([]byte(schedulerConfig))
	if err != nil {
		return nil, err
	}
	if r.profile, err = r.state.Profile(ctx, schedconfig.InTreeFilters(cfg.Profiles[0]), nil); err != nil {
		return nil, err
	}
	for _, node := range set.Nodes {
		r.state.SetNode(node)
	}
	r.running = set.WarmupPods
	for i, p := range cluster.Running {
		class := podClass{p.Namespace, p.Spec}
		r.untried[class] = append(r.untried[class], i)
		if r.running[i], err = r.state.Bind(r.running[i], p.Node); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// filter tries a new pod like p, which it returns too. If p is running, the new pod has claims of its own.
func (r *room) filter(p imported.Pod, enough int) (*v1.Pod, clusterstate.Fit, error) {
	if p.Node != "" {
		var err error
		if p, _, err = r.claims.give(p, "trial-"); err != nil {
			return nil, clusterstate.Fit{}, err
		}
	}
	p.Node = ""
	pod, err := r.store.admit(p)
	if err != nil {
		return nil, clusterstate.Fit{}, err
	}
	pod.UID = r.store.builder.UID()
	fit, err := r.profile.Filter(r.ctx, pod, enough, r.random)
	return pod, fit, err
}

// choice returns up to [enoughNodes] that a new pod like p fits.
func (r *room) choice(p imported.Pod) (fit clusterstate.Fit, err error) {
	shape := fmt.Sprint(p.Namespace, " ", p.Spec, " ", labels.Set(p.Labels), " ", p.Owner, p.Claims, len(p.Claims) > 0 && p.Node == "")
	fit, known := r.choices[shape]
	if !known {
		_, fit, err = r.filter(p, enoughNodes)
		fit.State = nil // It can be large.
		r.choices[shape] = fit
	}
	return fit, err
}

// thoseThatFit returns the pods that fit at least that many nodes, and an example of the others, for the end of a sentence.
func (r *room) thoseThatFit(pods []imported.Pod, nodes int) (fitting []imported.Pod, example string, err error) {
	for _, p := range pods {
		switch fit, err := r.choice(p); {
		case err != nil:
			return nil, "", err
		case len(fit.Feasible) >= nodes:
			fitting = append(fitting, p)
		case example == "":
			example = fmt.Sprintf(" (%s/%s: %.300s)", p.Namespace, p.Name, fit.Reason)
		}
	}
	return fitting, example, nil
}

// makeRoom takes running pods off the cluster until a new pod like each model fits,
// as the old pods of a rollout make way for the new. Otherwise a full cluster would
// be measured on its smallest pods alone. It goes on until most have a choice of nodes.
func (r *room) makeRoom(models []imported.Pod) error {
	for _, nodes := range []int{1, enoughNodes} {
		fitting, _, err := r.thoseThatFit(models, nodes)
		if err != nil || nodes > 1 && 2*len(fitting) >= len(models) {
			return err
		}
		for _, model := range models {
			if err := r.makeRoomFor(model, nodes); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeRoomFor takes off only pods like the model, and only where that gives it another node.
func (r *room) makeRoomFor(model imported.Pod, nodes int) error {
	const mostTries = 8
	fit, err := r.choice(model)
	class := podClass{model.Namespace, model.Spec}
	if len(model.Claims) > 0 {
		// Its volume may be out of reach from any node but its own.
		own := slices.IndexFunc(r.untried[class], func(i int) bool { return r.running[i].Spec.NodeName == model.Node })
		if own > 0 {
			slices.Reverse(r.untried[class][:own+1])
		}
	}
	for try := 0; err == nil && len(fit.Feasible) < nodes && try < mostTries && len(r.untried[class]) > 0; try++ {
		i := r.untried[class][0]
		old := r.running[i]
		r.untried[class] = r.untried[class][1:]
		if slices.ContainsFunc(fit.Feasible, func(n fwk.NodeInfo) bool { return n.Node().Name == old.Spec.NodeName }) {
			continue
		}
		if err := r.state.Evict(old); err != nil {
			return err
		}
		var roomier clusterstate.Fit
		_, roomier, err = r.filter(model, enoughNodes)
		if err == nil && len(roomier.Feasible) > len(fit.Feasible) {
			fit = roomier
			r.running[i] = nil
			clear(r.choices)
		} else if err == nil {
			r.running[i], err = r.state.Bind(old, old.Spec.NodeName)
		}
	}
	return err
}

// countTogether finds how many measured pods fit together. It places them one after the
// other, and starts afresh whenever one finds no room.
func (r *room) countTogether(s *selection) error {
	pods := s.measured[:min(len(s.measured), maxImportedPods, r.trials)]
	var placed []*v1.Pod
	starts := 1
	s.atOnce = mostAtOnce
	s.together = len(pods)
	for next := 0; next < len(pods); {
		pod, fit, err := r.filter(pods[next], 1)
		switch {
		case err != nil:
			return err
		case len(fit.Feasible) > 0:
			pod, err = r.state.Bind(pod, fit.Feasible[0].Node().Name)
			placed = append(placed, pod)
			next++
		case len(placed) == 0:
			return fmt.Errorf("pod %s fitted a node, and now fits none (%s)", pod.Name, fit.Reason)
		default:
			starts++
			if starts == 2 {
				s.together = max(len(placed)/admitOneIn, 1)
			}
			for _, pod := range placed {
				err = errors.Join(err, r.state.Evict(pod))
			}
			placed = nil
			s.atOnce = min(max(len(pods)/starts/admitOneIn, 1), mostAtOnce)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
