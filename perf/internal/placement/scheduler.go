package placement

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/plugin"
)

// scheduler is an arm's whole profile, with a cluster state of its own.
type scheduler struct {
	// Standalone has the state and the arm's extenders. Its other plugins are in profile.
	*arm.Standalone
	profile *clusterstate.Profile
	guests  arm.Guests
}

func newScheduler(ctx context.Context, env arm.Environment, spec arm.Spec, objects *apiobjects.Set) (*scheduler, error) {
	extenders := arm.Spec{Name: spec.Name, Parts: slices.DeleteFunc(slices.Clone(spec.Parts), func(p arm.Part) bool { return p.Kind != arm.Extender })}
	standalone, err := env.Standalone(ctx, extenders)
	if err != nil {
		return nil, err
	}
	s := &scheduler{Standalone: standalone}
	cfg := env.Config.DeepCopy()
	spec.Merge(cfg)
	args := func(part arm.Part) (plugin.Args, error) { return part.ArgsUnder(env.Config, env.CacheDir) }
	registry := spec.Registry(env.Catalog, args, func(guest *plugin.Plugin) { s.guests = append(s.guests, guest) })
	if s.profile, err = s.State.Profile(ctx, &cfg.Profiles[0], registry); err == nil {
		_, err = s.Populate(objects)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// close cannot spoil the answers that were given.
func (s *scheduler) close() {
	_ = s.profile.Close()
	_ = s.Close()
}

// bestNodes filters and scores all nodes, and returns the names of those with the highest total, sorted.
func (s *scheduler) bestNodes(ctx context.Context, pod *v1.Pod) (best []string, err error) {
	// Every arm gets the nodes in the same order.
	fit, err := s.profile.Filter(ctx, pod, clusterstate.All, rand.New(rand.NewPCG(0, 0)))
	for _, extender := range s.Driver.Extenders {
		if err == nil && len(fit.Feasible) > 0 {
			fit.Feasible, _, _, err = extender.Filter(pod, fit.Feasible)
		}
	}
	if err != nil {
		return nil, err
	}
	totals, err := s.score(ctx, pod, fit)
	var highest int64
	for _, node := range fit.Feasible {
		switch name := node.Node().Name; {
		case len(best) == 0 || totals[name] > highest:
			best = []string{name}
			highest = totals[name]
		case totals[name] == highest:
			best = append(best, name)
		}
	}
	slices.Sort(best)
	return best, errors.Join(err, s.guests.Fault())
}

// score returns each node's weighted total. Like the scheduler, it scores nothing if there is no choice.
func (s *scheduler) score(ctx context.Context, pod *v1.Pod, fit clusterstate.Fit) (map[string]int64, error) {
	if len(fit.Feasible) < 2 {
		return nil, nil
	}
	if status := s.profile.RunPreScorePlugins(ctx, fit.State, pod, fit.Feasible); !status.IsSuccess() {
		return nil, status.AsError()
	}
	scores, status := s.profile.RunScorePlugins(ctx, fit.State, pod, fit.Feasible)
	if !status.IsSuccess() {
		return nil, status.AsError()
	}
	totals := make(map[string]int64, len(scores))
	for _, node := range scores {
		totals[node.Name] = node.TotalScore
	}
	for _, extender := range s.Driver.Extenders {
		priorities, weight, err := extender.Prioritize(pod, fit.Feasible)
		if err != nil {
			return nil, err
		}
		for _, node := range *priorities {
			totals[node.Host] += node.Score * weight * (fwk.MaxScore / extenderv1.MaxExtenderPriority)
		}
	}
	return totals, nil
}
