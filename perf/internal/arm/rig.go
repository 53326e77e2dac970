package arm

import (
	"context"
	"errors"
	"fmt"
	"io"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"

	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/extender"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/internal/world"
	"github.com/schedbench/schedbench/plugin"
)

// Setting is what the arms of a comparison share when they run without a scheduler.
type Setting struct {
	Catalog Catalog
	// Config supplies the arguments of in-tree plugins.
	Config     *config.KubeSchedulerConfiguration
	Namespaces []*v1.Namespace
	// CacheDir holds compiled guests, and may be empty.
	CacheDir string
}

// Rig is an arm's plugins in a world of their own, with a driver that calls them.
type Rig struct {
	Name   string
	World  *world.World
	Driver *drive.Driver
	Guests Guests
	// Extenders is the scheduler's configuration for the arm's extenders.
	Extenders []config.Extender

	server  *extender.Server
	closers []io.Closer
	cancel  context.CancelFunc
}

// Rig sets up an arm in an empty world.
func (s Setting) Rig(ctx context.Context, spec Spec) (*Rig, error) {
	r := &Rig{Name: spec.Name, Driver: drive.New()}
	ctx, r.cancel = context.WithCancel(ctx)
	var err error
	if r.World, err = world.New(ctx, s.Namespaces); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	for _, part := range spec.Parts {
		if err := s.add(ctx, r, part); err != nil {
			return nil, errors.Join(fmt.Errorf("starting %s: %w", part.Plugin, err), r.Close())
		}
	}
	r.World.StartInformers(ctx)
	return r, nil
}

func (s Setting) add(ctx context.Context, r *Rig, part Part) error {
	switch part.Kind {
	case Wasm:
		guest, err := plugin.New(ctx, part.ProfileName(), part.Args(s.CacheDir), r.World.Handle)
		if err != nil {
			return err
		}
		r.Guests, r.closers = append(r.Guests, guest), append(r.closers, guest)
		r.Driver.Add(guest, part.Guest.Info.ProfilePoints)
	case Compiled, Extender:
		native, err := s.native(ctx, part, r.World.Handle)
		if err != nil {
			return err
		}
		if closer, ok := native.(io.Closer); ok {
			r.closers = append(r.closers, closer)
		}
		if part.Kind == Extender {
			return r.serve(ctx, native, part.Weight(s.Config))
		}
		r.Driver.Add(native, nil)
	}
	return nil
}

func (s Setting) native(ctx context.Context, part Part, handle fwk.Handle) (fwk.Plugin, error) {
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

// serve puts native behind the rig's extender, and the scheduler's own client in front of that.
func (r *Rig) serve(ctx context.Context, native fwk.Plugin, weight int64) error {
	if r.server == nil {
		var err error
		if r.server, err = extender.Start(ctx, r.World); err != nil {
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
	r.Extenders, r.Driver.Extenders = append(r.Extenders, cfg), append(r.Driver.Extenders, client)
	return nil
}

// Close ends the rig's plugins, server and world.
func (r *Rig) Close() error {
	defer r.cancel()
	var errs []error
	for _, closer := range r.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// Populate gives the rig's world the scene's nodes, with its warm-up pods
// spread over them, and returns those pods.
func (r *Rig) Populate(scene *workload.Scene) ([]*v1.Pod, error) {
	for _, node := range scene.Nodes {
		r.World.SetNode(node)
	}
	bound := make([]*v1.Pod, len(scene.WarmupPods))
	for i, pod := range scene.WarmupPods {
		var err error
		if bound[i], err = r.World.Bind(pod, scene.Nodes[i%len(scene.Nodes)].Name); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// Change applies a change to the rig's world. The node is a new object each
// time, as an informer's is, even when a list of changes is replayed.
func (r *Rig) Change(change workload.NodeChange) error {
	if change.Delete {
		return r.World.DeleteNode(change.Node.Name)
	}
	r.World.SetNode(change.Node.DeepCopy())
	return nil
}
