package cluster

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// arms puts several arms into one scheduler. Each has its own copy of every
// profile of the workload, and so its own instance of every plugin.
type arms struct {
	all []*observe.Arm
	// starting is told before a plugin of an arm is built.
	starting func(ctx context.Context, arm int, handle fwk.Handle)
	// ballast is weighed only for an arm that is alone. Arms that share a heap share its pace.
	ballast *pacing.Ballast
	alone   bool
	// ofProfile and ofExtender give an arm's index by a profile's name and by an extender's URL.
	ofProfile, ofExtender map[string]int

	// The rest is set by attach.
	scheduler *scheduler.Scheduler
	extenders []fwk.Extender
	settings  []*results.Settings
}

func newArms(c *cluster) *arms {
	a := &arms{
		starting: c.startingPlugin,
		ballast:  pacing.NewBallast(), alone: c.Comparison.Pairing != results.ProfilePerArm,
	}
	for _, spec := range c.Arms {
		a.all = append(a.all, &observe.Arm{
			Spec: spec, Catalog: c.Catalog, Journal: &c.journal,
			Bound: func(pod *v1.Pod) { c.method.bound(pod) },
			Fail:  func(err error) { c.fail(job.Blame(spec.Name, err)) },
		})
	}
	return a
}

// profileName names an arm's copy of a profile. The first arm keeps the
// workload's names, and so schedules the pods that scheduler_perf itself creates.
func profileName(arm int, name string) string {
	if arm == 0 {
		return name
	}
	return fmt.Sprintf("%s-arm%d", name, arm)
}

// configure returns the scheduler's configuration, given the workload's.
func (a *arms) configure(ctx context.Context, workloadConfig []byte) ([]byte, error) {
	base, err := schedconfig.Decode(workloadConfig)
	if err != nil {
		return nil, err
	}
	a.ofProfile = map[string]int{}
	a.ofExtender = map[string]int{}
	merged := base.DeepCopy()
	merged.Profiles = nil
	var notQueueSort []config.Plugin
	for i, subject := range a.all {
		own := base.DeepCopy()
		if err := subject.Configure(ctx, own); err != nil {
			return nil, err
		}
		for _, extender := range own.Extenders[len(base.Extenders):] {
			a.ofExtender[extender.URLPrefix] = i
			merged.Extenders = append(merged.Extenders, extender)
		}
		for _, profile := range own.Profiles {
			profile.SchedulerName = profileName(i, profile.SchedulerName)
			a.ofProfile[profile.SchedulerName] = i
			merged.Profiles = append(merged.Profiles, profile)
			for _, plugin := range profile.Plugins.QueueSort.Disabled {
				if !slices.Contains(notQueueSort, plugin) {
					notQueueSort = append(notQueueSort, plugin)
				}
			}
		}
	}
	// The profiles' queueSort entries must be equal, down to the disabled names.
	for _, profile := range merged.Profiles {
		profile.Plugins.QueueSort.Disabled = notQueueSort
	}
	return arm.EncodeConfig(merged)
}

// registry joins the arms' registries. Two arms may have different plugins under one name.
func (a *arms) registry() frameworkruntime.Registry {
	joined := frameworkruntime.Registry{}
	var registries []frameworkruntime.Registry
	for _, subject := range a.all {
		own := subject.Registry()
		registries = append(registries, own)
		for name := range own {
			joined[name] = func(ctx context.Context, args runtime.Object, handle fwk.Handle) (built fwk.Plugin, err error) {
				i := a.ofProfile[handle.ProfileName()]
				a.starting(ctx, i, handle)
				factory, has := registries[i][name]
				if !has {
					return nil, fmt.Errorf("the scheduler configuration enables %s, which is not part of this arm; remove it there", name)
				}
				isGuest := func(p arm.Part) bool { return p.Kind == arm.Wasm && p.ProfileName() == name }
				if !a.alone || !slices.ContainsFunc(subject.Spec.Parts, isGuest) {
					return factory(ctx, args, handle)
				}
				a.ballast.Weigh(func() { built, err = factory(ctx, args, handle) })
				return built, err
			}
		}
	}
	return joined
}

// attach notes the running scheduler, and gives it to the first arm.
func (a *arms) attach(ctx context.Context, sched *scheduler.Scheduler) {
	a.scheduler = sched
	a.extenders = sched.Extenders
	for _, subject := range a.all {
		a.settings = append(a.settings, subject.Settings(ctx))
	}
	a.switchTo(0)
}

// switchTo takes the other arms' extenders out of the scheduler, which would
// call them for every profile. No pod may be under way.
func (a *arms) switchTo(arm int) {
	a.scheduler.Extenders = slices.DeleteFunc(slices.Clone(a.extenders), func(extender fwk.Extender) bool {
		owner, owned := a.ofExtender[extender.Name()]
		return owned && owner != arm
	})
}

// handle gives what all profiles share.
func (a *arms) handle() fwk.Handle {
	profiles, _ := a.all[0].Running()
	return profiles[0]
}

// fault returns an error if a guest of any arm has failed.
func (a *arms) fault() error {
	for _, subject := range a.all {
		if err := subject.Fault(); err != nil {
			return job.Blame(subject.Spec.Name, err)
		}
	}
	return nil
}

// sample summarises what an arm did in a round.
func (a *arms) sample(arm, round int, t *tally, price pacing.Price) (job.Sample, error) {
	subject := a.all[arm]
	sample, err := t.sample(subject, price)
	sample.Settings = a.settings[arm]
	return job.Sample{Arm: subject.Spec.Name, Round: round, Sample: sample}, job.Blame(subject.Spec.Name, err)
}
