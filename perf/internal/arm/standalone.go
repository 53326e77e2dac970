package arm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/extender"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/plugin"
)

// Environment is what the arms of a comparison share when they run without a scheduler.
type Environment struct {
	Catalog Catalog
	// Config supplies the arguments of in-tree plugins.
	Config     *config.KubeSchedulerConfiguration
	Namespaces []*v1.Namespace
	// Others are the objects of every other kind, such as volumes and custom resources. They are there before the plugins start.
	Others []apiobjects.Object
	// CacheDir holds compiled guests, and may be empty.
	CacheDir string
	// AsInProfile keeps a plugin from the points at which Config's first profile turns it off.
	AsInProfile bool
}

// Standalone is an arm without a scheduler: its plugins, a cluster state of
// their own, and a driver that calls them.
type Standalone struct {
	Name   string
	State  *clusterstate.State
	Driver *drive.Driver
	Guests Guests
	// Extenders is the scheduler's configuration for the arm's extenders.
	Extenders []config.Extender
	// Waiting are the pods that wait at Permit, the oldest first.
	Waiting []Waiter

	server  *extender.Server
	closers []io.Closer
	ctx     context.Context
	cancel  context.CancelFunc
}

// Standalone sets up an arm in an empty cluster state.
func (s Environment) Standalone(ctx context.Context, spec Spec) (*Standalone, error) {
	r := &Standalone{Name: spec.Name, Driver: drive.New()}
	ctx, r.cancel = context.WithCancel(ctx)
	r.ctx = ctx
	var err error
	if r.State, err = clusterstate.New(ctx, s.Namespaces, s.Others...); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.Driver.ListPending = r.State.ListPending
	for _, part := range spec.Parts {
		if err := s.add(ctx, r, part); err != nil {
			return nil, errors.Join(fmt.Errorf("starting %s: %w", part.Plugin, err), r.Close())
		}
	}
	if err := r.State.StartInformers(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (s Environment) add(ctx context.Context, r *Standalone, part Part) error {
	switch part.Kind {
	case Wasm:
		args, err := part.ArgsUnder(s.Config, s.CacheDir)
		if err != nil {
			return err
		}
		guest, err := plugin.New(ctx, part.ProfileName(), args, r.State.Handle)
		if err != nil {
			return err
		}
		r.Guests = append(r.Guests, guest)
		r.closers = append(r.closers, guest)
		r.Driver.Add(guest.ForFramework(), s.sets(part, part.Guest.Info.ProfilePoints))
	case Compiled, Extender:
		native, err := s.native(ctx, part, r.State.Handle)
		if err != nil {
			return err
		}
		if closer, ok := native.(io.Closer); ok {
			r.closers = append(r.closers, closer)
		}
		if part.Kind == Extender {
			return r.serve(ctx, native, part.Weight(s.Config))
		}
		r.Driver.Add(native, s.sets(part, nil))
	}
	return nil
}

// sets narrows the plugin sets at which a part can run, which are all for nil.
func (s Environment) sets(part Part, can []string) []string {
	if !s.AsInProfile {
		return can
	}
	return slices.DeleteFunc(allowedSets(s.Config.Profiles[0].Plugins, part.Plugin), func(set string) bool { return can != nil && !slices.Contains(can, set) })
}

func (s Environment) native(ctx context.Context, part Part, handle fwk.Handle) (fwk.Plugin, error) {
	args, err := inTreeArgs(s.Config, part.Native)
	if err != nil {
		return nil, err
	}
	factory := s.Catalog.OutOfTree(part)
	if factory == nil {
		factory = plugins.NewInTreeRegistry()[part.Native]
	}
	return factory(ctx, args, handle)
}

// serve puts native behind the arm's extender, and the scheduler's own client in front of that.
func (r *Standalone) serve(ctx context.Context, native fwk.Plugin, weight int64) error {
	if r.server == nil {
		var err error
		if r.server, err = extender.Start(ctx, r.State); err != nil {
			return err
		}
		r.closers = append(r.closers, r.server)
	}
	cfg := r.server.Add(native)
	cfg.Weight *= weight
	client, err := scheduler.NewHTTPExtender(&cfg)
	if err != nil {
		return err
	}
	r.Extenders = append(r.Extenders, cfg)
	r.Driver.Extenders = append(r.Driver.Extenders, client)
	return nil
}

// ProfileAround returns a profile with the arm's running plugins among the in-tree filters and scorers
// of the configuration, for a PostFilter that runs them. It ends with the arm, and is not to be closed.
func (s Environment) ProfileAround(r *Standalone, spec Spec) (*clusterstate.Profile, error) {
	given := s.Config.Profiles[0]
	profile := schedconfig.InTreeFilters(given)
	profile.Plugins.PostFilter = config.PluginSet{Disabled: []config.Plugin{{Name: "*"}}}
	for _, set := range []*config.PluginSet{&profile.Plugins.MultiPoint, &profile.Plugins.PreFilter, &profile.Plugins.Filter} {
		for _, part := range spec.Parts {
			set.Enabled = slices.DeleteFunc(set.Enabled, named(part.Plugin))
		}
		set.Enabled = slices.DeleteFunc(set.Enabled, named(names.DefaultPreemption))
	}
	for i, p := range profile.Plugins.MultiPoint.Enabled {
		profile.Plugins.MultiPoint.Enabled[i].Weight = int32(Part{Plugin: p.Name}.Weight(s.Config))
	}
	registry := frameworkruntime.Registry{}
	for _, set := range PluginSets(profile.Plugins) {
		at, isPoint := point.Parse(set.Point)
		if !isPoint {
			continue
		}
		for _, p := range r.Driver.Choosers()[at] {
			set.Enabled = append(set.Enabled, config.Plugin{Name: p.Name(), Weight: int32(spec.Parts[0].Weight(s.Config))})
			registry[p.Name()] = func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return p, nil }
		}
	}
	return r.State.Profile(r.ctx, profile, registry)
}

// Close ends the arm's plugins, server and cluster state.
func (r *Standalone) Close() error {
	defer r.cancel()
	var errs []error
	for _, closer := range r.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// Populate adds the workload's nodes and warm-up pods, and returns those pods.
// One that names no node goes to the next node in turn.
func (r *Standalone) Populate(objects *apiobjects.Set) ([]*v1.Pod, error) {
	for _, node := range objects.Nodes {
		r.State.SetNode(node)
	}
	if len(objects.Nodes) == 0 && len(objects.WarmupPods) > 0 {
		return nil, errors.New("the workload has warm-up pods but no node to put them on")
	}
	bound := make([]*v1.Pod, len(objects.WarmupPods))
	for i, pod := range objects.WarmupPods {
		var err error
		if bound[i], err = r.State.Bind(pod, cmp.Or(pod.Spec.NodeName, objects.Nodes[i%len(objects.Nodes)].Name)); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// ChangeNodes makes the step-th change of each of the workload's churns, if it is to a node.
func (r *Standalone) ChangeNodes(objects *apiobjects.Set, step int) error {
	for _, churn := range objects.Churn {
		change := churn.Changes[step%len(churn.Changes)]
		switch node, ok := change.Object.(*v1.Node); {
		case !ok:
		case change.Delete:
			if err := r.State.DeleteNode(node.Name); err != nil {
				return err
			}
		default:
			// An informer, too, hands over a new object each time.
			r.State.SetNode(node.DeepCopy())
		}
	}
	return nil
}
