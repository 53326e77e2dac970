package arm

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// sorter is a [standIn] that also sorts the queue.
type sorter struct{ standIn }

func (sorter) Less(_, _ fwk.QueuedEntityInfo) bool { return false }

// queueSortOf has Kubernetes build a scheduler, which it does only if all profiles have one and the same queue sort.
func queueSortOf(t *testing.T, cfg *config.KubeSchedulerConfiguration) string {
	t.Helper()
	registry := frameworkruntime.Registry{}
	for _, name := range []string{"Typed", "WasmTyped", "WasmPrioritySort"} {
		registry[name] = func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
			return sorter{standIn(name)}, nil
		}
	}
	client := fake.NewClientset()
	recorders := func(string) events.EventRecorderLogger { return nil }
	sched, err := scheduler.New(klog.NewContext(t.Context(), klog.Logger{}), client, scheduler.NewInformerFactory(client, 0, nil), nil, recorders,
		scheduler.WithProfiles(cfg.Profiles...), scheduler.WithFrameworkOutOfTreeRegistry(registry))
	if err != nil {
		return err.Error()
	}
	return sched.Profiles["one"].ListPlugins().QueueSort.Enabled[0].Name
}

func TestAnArmThatSortsIsTheQueueSortOfEveryProfile(t *testing.T) {
	sortingGuest := func(name string) Part {
		part := guestFor(name)
		part.Guest.Info.ProfilePoints = append(part.Guest.Info.ProfilePoints, "QueueSort")
		return part
	}
	parts := []Part{
		{Plugin: "Typed", Kind: Compiled, Native: "Typed", Traits: &Traits{CanSort: true}},
		sortingGuest("Typed"), guestFor("Typed"), {Plugin: "Typed", Kind: Absent},
	}
	replacing := []string{"Typed", "WasmTyped", "PrioritySort", "PrioritySort"}
	both := func(profile string) string {
		return "[{schedulerName: one, " + profile + "}, {schedulerName: two, " + profile + "}]"
	}
	for profiles, want := range map[string][]string{
		both("plugins: {}"): replacing,
		"[{schedulerName: one, pluginConfig: [{name: Typed, args: {low: 1}}]}, {schedulerName: two}]":                             replacing,
		both("plugins: {multiPoint: {enabled: [{name: Typed}], disabled: [{name: PrioritySort}]}}"):                               replacing,
		both("plugins: {multiPoint: {enabled: [{name: Typed}]}, queueSort: {enabled: [{name: Typed}], disabled: [{name: '*'}]}}"): replacing,
		both("plugins: {multiPoint: {enabled: [{name: Typed}]}, queueSort: {disabled: [{name: Typed}]}}"): {
			"PrioritySort", "PrioritySort", "PrioritySort", "PrioritySort",
		},
	} {
		for i, part := range parts {
			part.PluginSorts = true
			cfg := decoded(t, profiles)
			Spec{Parts: []Part{part}}.Merge(cfg)
			if got := queueSortOf(t, cfg); got != want[i] {
				t.Errorf("part %d in %s: %s, want %s", i, profiles, got, want[i])
			}
			if part.Kind == Wasm && !part.CanSort() {
				continue // The stand-in would sort where the real guest cannot.
			}
			text := deployable(t, header+"profiles: "+profiles, 0, part)
			shipped, err := schedconfig.Decode([]byte(text))
			if err == nil {
				err = schedconfig.Validate(shipped)
			}
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			if got := queueSortOf(t, shipped); got != want[i] {
				t.Errorf("%s, want %s, in\n%s", got, want[i], text)
			}
		}
	}
	cfg := decoded(t, both("plugins: {}"))
	Spec{Parts: []Part{sortingGuest("PrioritySort")}}.Merge(cfg)
	if got := queueSortOf(t, cfg); got != "WasmPrioritySort" {
		t.Errorf("the guest of PrioritySort: %s", got)
	}
}
