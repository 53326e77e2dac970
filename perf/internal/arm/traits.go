package arm

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/plugin"
)

// Traits are what has to be known of a plugin before a scheduler is built
// around it. A compiled plugin shows them only once its factory has run.
type Traits struct {
	// CanSort is set for a QueueSort plugin.
	CanSort bool
	// MayWait is set for a Permit plugin, which may hold a pod until others come.
	MayWait bool
	// Preempts is set for a PostFilter plugin that is known to evict pods. Starting a compiled one does not show that.
	Preempts bool
	// Unknown is set for a plugin that did not start. It may wait, and sorts if its profile says so.
	Unknown bool
}

// TraitsOfGuest reads them from what inspecting a guest showed.
func TraitsOfGuest(info *plugin.Info) Traits {
	permit := point.Permit.String()
	return Traits{
		CanSort:  slices.Contains(info.ProfilePoints, point.QueueSort.PluginSet()),
		MayWait:  slices.Contains(info.ExtensionPoints, permit) && !slices.Contains(info.Stubs, permit),
		Preempts: info.Preempts,
	}
}

// TraitsOf starts the added plugin of a Compiled part, to see its traits.
func (s Environment) TraitsOf(ctx context.Context, part Part) (Traits, error) {
	var traits Traits
	factory := s.Catalog.OutOfTree(part)
	noting := func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		made, err := factory(ctx, configuredArgs(s.Config, part.Native), handle)
		_, traits.CanSort = made.(fwk.QueueSortPlugin)
		_, traits.MayWait = made.(fwk.PermitPlugin)
		return made, err
	}
	s.Catalog = Catalog{Added: []Native{{Name: part.Native, New: noting}}}
	standalone, err := s.Standalone(ctx, Spec{Parts: []Part{part}})
	if err != nil {
		return Traits{}, err
	}
	return traits, standalone.Close()
}

// traits has none for a part that has not been inspected.
func (p Part) traits() Traits {
	switch {
	case p.Kind == Wasm && p.Guest.Info != nil:
		return TraitsOfGuest(p.Guest.Info)
	case p.Kind != Compiled:
		return Traits{}
	case p.Traits != nil:
		return *p.Traits
	case p.Native == names.PrioritySort:
		return Traits{CanSort: true}
	}
	return twins[p.Native].traits
}

// CanSort reports whether the part is known to be a queue sort.
func (p Part) CanSort() bool { return p.traits().CanSort }

// Preempts reports whether the part is known to evict pods.
func (p Part) Preempts() bool { return p.traits().Preempts }

// MayWait reports whether the arm's scheduler has a plugin that may hold a pod at Permit until others come.
func (s Spec) MayWait() bool {
	return s.OthersMayWait || slices.ContainsFunc(s.Parts, func(p Part) bool { return p.traits().MayWait })
}
