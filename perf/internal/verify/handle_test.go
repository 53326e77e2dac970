package verify

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/testgang"
)

// The plugins in this file read and act through their handle. Their tests do not
// run in parallel, since the arms' informers have settled when the whole process is idle.

// twins returns a check of two compiled plugins that are both named changedName.
func twins(t *testing.T, reference, port frameworkruntime.PluginFactory) (*Check, arm.Environment) {
	env := environment(t)
	env.Catalog.Added = []arm.Native{{Name: changedName, New: func(ctx context.Context, config runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		if string(config.(*runtime.Unknown).Raw) == "native" {
			return reference(ctx, nil, handle)
		}
		return port(ctx, nil, handle)
	}}}
	check := &Check{Reporter: job.NewReporter(io.Discard)}
	for _, name := range []string{"native", "port"} {
		spec := compiled(name, changedName)
		spec.Parts[0].Config = name
		check.Arms = append(check.Arms, spec)
	}
	return check, env
}

func onGenerated(t *testing.T, reference, port frameworkruntime.PluginFactory) (job.Agreement, error) {
	check, env := twins(t, reference, port)
	err := check.Generated(t.Context(), env)
	return check.Agreement(), err
}

// plainWorkload has 4 nodes, and pods that ask for nothing.
func plainWorkload(pods int) *apiobjects.Set {
	objects := &apiobjects.Set{}
	for i := range 4 {
		objects.Nodes = append(objects.Nodes, &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)}})
	}
	for i := range pods {
		name := fmt.Sprint("pod-", i)
		objects.Pods = append(objects.Pods, &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name)}})
	}
	return objects
}

func onWorkload(t *testing.T, objects *apiobjects.Set, reference, port frameworkruntime.PluginFactory) (job.Agreement, error) {
	check, env := twins(t, reference, port)
	env.Others = objects.Others
	err := check.Workload(t.Context(), env, "test", objects)
	return check.Agreement(), err
}

// wantAgreement checks that all was shown, and that the reference gave each of the answers.
func wantAgreement(t *testing.T, agreement job.Agreement, err error, answers ...string) {
	t.Helper()
	if err != nil || !agreement.Exercised || len(agreement.Unvaried)+len(agreement.Gaps) > 0 {
		t.Fatalf("got %+v, %v", agreement, err)
	}
	for _, answer := range answers {
		if !slices.ContainsFunc(agreement.Tally, func(o job.AnswerCount) bool { return strings.Contains(o.Point+" "+o.Status+" "+o.Reason, answer) }) {
			t.Errorf("%q is missing from %+v", answer, agreement.Tally)
		}
	}
}

// scorer scores a node by what a function counts.
type scorer struct {
	handle fwk.Handle
	count  counter
}

type counter func(fwk.Handle, *v1.Pod, fwk.NodeInfo) int

func (c counter) factory(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	return scorer{handle, c}, nil
}

func (scorer) Name() string { return changedName }

func (scorer) ScoreExtensions() fwk.ScoreExtensions { return nil }

func (s scorer) Score(_ context.Context, _ fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	return min(int64(s.count(s.handle, pod, node)), fwk.MaxScore), nil
}

func residents(counts func(*v1.Pod) bool) counter {
	return func(_ fwk.Handle, _ *v1.Pod, node fwk.NodeInfo) (n int) {
		for _, pod := range node.GetPods() {
			if counts(pod.GetPod()) {
				n++
			}
		}
		return n
	}
}

var nothing counter = func(fwk.Handle, *v1.Pod, fwk.NodeInfo) int { return 0 }

func TestAPortThatIgnoresTheStateOfPodsIsRefused(t *testing.T) {
	nominees := func(handle fwk.Handle, _ *v1.Pod, node fwk.NodeInfo) int {
		return len(handle.NominatedPodsForNode(node.Node().Name))
	}
	for text, count := range map[string]counter{
		"nominatedNodeName:": nominees,
		"deletionTimestamp:": residents(func(pod *v1.Pod) bool { return pod.DeletionTimestamp != nil }),
		"phase: Pending":     residents(func(pod *v1.Pod) bool { return pod.Status.Phase == v1.PodPending }),
	} {
		t.Run(text, func(t *testing.T) {
			_, err := onGenerated(t, count.factory, nothing.factory)
			wantFailure(t, err, "port", "on Score", text)
			_, err = onWorkload(t, plainWorkload(100), count.factory, nothing.factory)
			wantFailure(t, err, "port", "on Score")
		})
	}
	ownedByJob := residents(func(pod *v1.Pod) bool {
		return slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "Job" })
	})
	_, err := onGenerated(t, ownedByJob.factory, nothing.factory)
	wantFailure(t, err, "port", "kind: Job")
}

func TestAPortThatMissesTheDeletionOfARecentPodIsRefused(t *testing.T) {
	// So many warm-up pods are never all gone, so no other pod becomes the oldest.
	objects := plainWorkload(150)
	for _, pod := range plainWorkload(300).Pods {
		pod.Namespace = "old"
		pod.UID += "-old"
		objects.WarmupPods = append(objects.WarmupPods, pod)
	}
	recent := residents(func(pod *v1.Pod) bool { return pod.Namespace != "old" })
	neverFewer := func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		most := map[string]int{}
		return scorer{handle, func(handle fwk.Handle, pod *v1.Pod, node fwk.NodeInfo) int {
			name := node.Node().Name
			most[name] = max(most[name], recent(handle, pod, node))
			return most[name]
		}}, nil
	}
	_, err := onWorkload(t, objects, recent.factory, neverFewer)
	wantFailure(t, err, "port", "depends on earlier pods or changes")
}

func TestAPortThatKeepsAWatchedObjectIsRefused(t *testing.T) {
	owner := func(handle fwk.Handle, pod *v1.Pod, _ fwk.NodeInfo) int {
		namespace, _ := handle.SharedInformerFactory().Core().V1().Namespaces().Lister().Get(pod.Namespace)
		return len(strings.Trim(namespace.Labels["owner"], "d"))
	}
	kept := func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		first := map[string]int{}
		return scorer{handle, func(handle fwk.Handle, pod *v1.Pod, node fwk.NodeInfo) int {
			if _, known := first[pod.Namespace]; !known {
				first[pod.Namespace] = owner(handle, pod, node)
			}
			return first[pod.Namespace]
		}}, nil
	}
	_, err := onGenerated(t, counter(owner).factory, kept)
	wantFailure(t, err, "port", "depends on earlier pods or changes")
}

func TestWhatTheReferenceReadsHasToVary(t *testing.T) {
	var settings counter = func(handle fwk.Handle, _ *v1.Pod, node fwk.NodeInfo) int {
		found, err := handle.ClientSet().CoreV1().ConfigMaps("default").Get(t.Context(), "settings", metav1.GetOptions{})
		if err != nil {
			return len(node.GetPods())
		}
		return len(node.GetPods()) + len(found.Data)
	}
	objects := plainWorkload(50)
	agreement, err := onWorkload(t, objects, settings.factory, residents(func(*v1.Pod) bool { return true }).factory)
	if err != nil || len(agreement.Unvaried) != 1 || !strings.Contains(agreement.Unvaried[0], "reads configmaps") {
		t.Errorf("got %+v, %v", agreement, err)
	}
	objects.Others = append(objects.Others, &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "settings"}, Data: map[string]string{"a": "b"}})
	agreement, err = onWorkload(t, objects, settings.factory, settings.factory)
	wantAgreement(t, agreement, err)

	gang := testgang.Factory(changedName, testgang.None)
	objects = plainWorkload(20)
	objects.Others = append(objects.Others, testgang.Definition())
	agreement, err = onWorkload(t, objects, gang, gang)
	if text := strings.Join(agreement.Unvaried, "\n"); err != nil || !strings.Contains(text, "reads gangs.example.com") || !strings.Contains(text, "wait at Permit") {
		t.Errorf("got %+v, %v", agreement, err)
	}
}

type sorter func(a, b fwk.QueuedEntityInfo) bool

func (sorter) Name() string { return changedName }

func (s sorter) Less(a, b fwk.QueuedEntityInfo) bool { return s(a, b) }

func TestAPortThatSortsTheQueueOtherwiseIsRefused(t *testing.T) {
	byPriorityThen := func(tied sorter) sorter {
		return func(a, b fwk.QueuedEntityInfo) bool {
			return a.GetPriority() > b.GetPriority() || a.GetPriority() == b.GetPriority() && tied(a, b)
		}
	}
	for name, port := range map[string]sorter{
		"no priority":   func(a, b fwk.QueuedEntityInfo) bool { return a.GetTimestamp().Before(b.GetTimestamp()) },
		"ties":          byPriorityThen(func(a, b fwk.QueuedEntityInfo) bool { return !a.GetTimestamp().After(b.GetTimestamp()) }),
		"whole seconds": byPriorityThen(func(a, b fwk.QueuedEntityInfo) bool { return a.GetTimestamp().Unix() < b.GetTimestamp().Unix() }),
		"first attempt": byPriorityThen(func(a, b fwk.QueuedEntityInfo) bool {
			return a.GetInitialAttemptTimestamp().Before(*b.GetInitialAttemptTimestamp())
		}),
		"attempts": byPriorityThen(func(a, b fwk.QueuedEntityInfo) bool {
			return a.GetTimestamp().Before(b.GetTimestamp()) || a.GetTimestamp().Equal(b.GetTimestamp()) && a.GetAttempts() < b.GetAttempts()
		}),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := against(t, names.PrioritySort, nil, func(fwk.Plugin) fwk.Plugin { return port })
			wantFailure(t, err, "port", "on QueueSort", "The other was queued", "other pod:")
		})
	}
}

// preemptor is Kubernetes' default preemption under another name.
type preemptor struct {
	*defaultpreemption.DefaultPreemption
}

func (preemptor) Name() string { return changedName }

// indifferent finds every candidate as good as any other.
type indifferent struct{ preemption.Interface }

func (indifferent) OrderedScoreFuncs(context.Context, map[string]*extenderv1.Victims) []func(string) int64 {
	return []func(string) int64{func(string) int64 { return 0 }}
}

func preemptorWith(t *testing.T, change func(*defaultpreemption.DefaultPreemption)) frameworkruntime.PluginFactory {
	return func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		original, err := inTree(ctx, environment(t), names.DefaultPreemption, handle)
		if err != nil {
			return nil, err
		}
		change(original.(*defaultpreemption.DefaultPreemption))
		return preemptor{original.(*defaultpreemption.DefaultPreemption)}, nil
	}
}

func TestVictimsAreCompared(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: verifies several preemptors")
	}
	tied := func(p *defaultpreemption.DefaultPreemption) { p.Evaluator.Interface = indifferent{p} }
	t.Run("equal candidates", func(t *testing.T) {
		agreement, err := onGenerated(t, preemptorWith(t, tied), preemptorWith(t, tied))
		wantAgreement(t, agreement, err, "evicted one pod", "evicted several pods")
	})
	for name, change := range map[string]func(*defaultpreemption.DefaultPreemption){
		"any candidate": tied,
		"no budgets":    func(p *defaultpreemption.DefaultPreemption) { p.Evaluator.PdbLister = nil },
	} {
		t.Run(name, func(t *testing.T) {
			_, err := onGenerated(t, preemptorWith(t, func(*defaultpreemption.DefaultPreemption) {}), preemptorWith(t, change))
			wantFailure(t, err, "port", "on PostFilter", "evicting", "bound pod:")
		})
	}
}

func TestAGangSchedulerOnACustomResource(t *testing.T) {
	for name, tc := range map[string]struct {
		fault testgang.Fault
		// want is "" if the port is right.
		want string
	}{
		"the same":             {testgang.None, ""},
		"lagging":              {testgang.Lagging, ""},
		"activates at once":    {testgang.ActivatesAtOnce, ""},
		"ignores updates":      {testgang.IgnoresUpdates, "disagrees"},
		"ignores deletions":    {testgang.IgnoresDeletions, "disagrees"},
		"counts no siblings":   {testgang.CountsNoSiblings, "too few siblings"},
		"counts gated pods":    {testgang.CountsGatedSiblings, "too few siblings"},
		"allows nobody":        {testgang.AllowsNobody, "is allowed"},
		"rejects nobody":       {testgang.RejectsNobody, "a sibling was turned away"},
		"activates nobody":     {testgang.ActivatesNobody, onActivated},
		"misses update events": {testgang.MissesUpdateEvents, "QueueingHint for Update of gangs.v1.example.com"},
	} {
		t.Run(name, func(t *testing.T) {
			objects := plainWorkload(150)
			testgang.Divide(objects, 3)
			agreement, err := onWorkload(t, objects, testgang.Factory(changedName, testgang.None), testgang.Factory(changedName, tc.fault))
			if tc.want != "" {
				wantFailure(t, err, "port", tc.want)
				return
			}
			if tc.fault == testgang.Lagging {
				agreement.Gaps = slices.DeleteFunc(agreement.Gaps, func(gap string) bool { return strings.Contains(gap, "more time") })
			}
			wantAgreement(t, agreement, err, "too few siblings", "Permit Wait", "waiting allowed", "waiting rejected", "activated", "QueueingHint Queue ")
		})
	}
}
