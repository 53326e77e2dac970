package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/metrics/testutil"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// countedPoints are those at which the framework counts each plugin's calls.
var countedPoints = []string{metrics.PreFilter, metrics.Filter, metrics.PreScore, metrics.Score}

// subject is the arm under test inside the running scheduler.
type subject struct {
	spec arm.Spec

	mu sync.Mutex
	// profiles and guests fill up while the scheduler is built.
	profiles []framework.Framework
	guests   arm.Guests
	// extenders is set if the arm has any.
	extenders *extenders
}

// registry returns the factories of the arm's plugins that are not in-tree.
func (s *subject) registry(catalog arm.Catalog) frameworkruntime.Registry {
	registry := frameworkruntime.Registry{}
	for _, part := range s.spec.Parts {
		switch part.Kind {
		case arm.Compiled:
			if factory := catalog.OutOfTree(part); factory != nil {
				registry[part.Native] = factory
			}
		case arm.Wasm:
			registry[part.ProfileName()] = func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
				// With no cache, the compile time is the one that a new scheduler pays.
				guest, err := plugin.New(ctx, part.ProfileName(), part.Args(""), handle)
				if err != nil {
					return nil, err
				}
				s.mu.Lock()
				defer s.mu.Unlock()
				s.guests = append(s.guests, guest)
				return guest.ForFramework(), nil
			}
		}
	}
	return registry
}

// attach notes one of the scheduler's profiles.
func (s *subject) attach(handle fwk.Handle) error {
	profile, ok := handle.(framework.Framework)
	if !ok {
		return fmt.Errorf("the scheduler's handle is a %T, not a framework", handle)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.profiles = append(s.profiles, profile); len(s.profiles) == 1 && s.extenders != nil {
		return s.extenders.attach(handle)
	}
	return nil
}

// running returns what has been built so far.
func (s *subject) running() ([]framework.Framework, arm.Guests) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.profiles, s.guests
}

// read fills in the totals of the arm's plugins and their twins.
func (s *subject) read(c *counters) {
	profiles, guests := s.running()
	c.guests, c.calls = guests.Stats(), map[string]float64{}
	for _, part := range s.spec.Parts {
		for _, name := range slices.Compact([]string{part.Plugin, part.ProfileName()}) {
			for _, profile := range profiles {
				for _, point := range countedPoints {
					// A counter that cannot be read stays at 0, which fails the sample.
					calls, _ := testutil.GetCounterMetricValue(metrics.PluginEvaluationTotal.WithLabelValues(name, point, profile.ProfileName()))
					c.calls[name] += calls
				}
			}
		}
		if part.Kind == arm.Extender {
			c.calls[extenderKey(part)] = float64(s.extenders.requests(part))
		}
	}
}

func extenderKey(part arm.Part) string { return "extender/" + part.Plugin }

// checkCalled returns an error unless, in a phase with the given durations,
// each of the arm's plugins ran and none of the twins that they replace did.
func (s *subject) checkCalled(p *phase, series map[string][]time.Duration) error {
	calls := func(name string) float64 { return p.after.calls[name] - p.before.calls[name] }
	for _, part := range s.spec.Parts {
		called := true
		switch part.Kind {
		case arm.Extender:
			called = calls(extenderKey(part)) > 0
		case arm.Compiled:
			called = calls(part.Native) > 0 || s.ranAtUncountedPoint(part.Native, series)
		case arm.Wasm:
			called = (calls(part.ProfileName()) > 0 || s.ranAtUncountedPoint(part.ProfileName(), series)) &&
				p.after.guests.GuestCalls > p.before.guests.GuestCalls
		}
		if !called {
			return fmt.Errorf("%s was not called for any measured pod; choose a workload that reaches its extension points", part.Plugin)
		}
		if replaced := part.Kind != arm.Compiled || part.Native != part.Plugin; replaced && calls(part.Plugin) > 0 {
			return fmt.Errorf("the native %s ran too, though this arm switches it off", part.Plugin)
		}
	}
	return nil
}

func (s *subject) ranAtUncountedPoint(name string, series map[string][]time.Duration) bool {
	profiles, _ := s.running()
	for _, profile := range profiles {
		for _, set := range arm.PluginSets(profile.ListPlugins()) {
			// The framework does not time QueueSort, which every pod passes.
			reached := len(series[set.Point]) > 0 || set.Point == "QueueSort"
			if reached && set.Enables(name) && !slices.Contains(countedPoints, set.Point) {
				return true
			}
		}
	}
	return false
}

// settings asks the running scheduler how it is set.
func (s *subject) settings(ctx context.Context, parallelism int32) *results.Settings {
	gates := utilfeature.DefaultMutableFeatureGate
	settings := &results.Settings{FeatureGates: []string{}, Parallelism: int(parallelism)}
	for name, spec := range gates.GetAll() {
		if enabled := gates.Enabled(name); enabled != spec.Default {
			settings.FeatureGates = append(settings.FeatureGates, fmt.Sprintf("%s=%t", name, enabled))
		}
	}
	slices.Sort(settings.FeatureGates)
	// One plugin that cannot sign pods turns batching off for its whole profile.
	profiles, _ := s.running()
	settings.OpportunisticBatching = gates.Enabled(features.OpportunisticBatching) && profiles[0].SignPod(ctx, &v1.Pod{}) != nil
	return settings
}
