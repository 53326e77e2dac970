package plugin_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/guests/sdk/k8s"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/plugin/testdata/helpers/answers"
)

// This file holds each helper of the SDKs that restates a rule of Kubernetes to Kubernetes' own function.

var helpersGuest = sync.OnceValue(func() string { return buildGuest("testdata/helpers") })

// forEachHelpersGuest runs a test with the guest helpers in Go, and with its port to Rust.
func forEachHelpersGuest(t *testing.T, test func(t *testing.T, guest string)) {
	t.Run("Go", func(t *testing.T) { test(t, helpersGuest()) })
	t.Run("Rust", func(t *testing.T) { test(t, testguest.Rust(t, "helpers")) })
}

// helperCase is a question for package answers, and Kubernetes' answer to it.
type helperCase struct {
	question string
	// generate fills in a pod, and returns the function that gives Kubernetes' answer for that pod on a node.
	generate func(g *generator, pod *v1.Pod) func(*v1.Node) any
	// outcomes must each be part of some of Kubernetes' answers, and not of all.
	outcomes []string
	// canonical, if set, rewrites answers so that those which mean the same are equal.
	canonical func(answer string) string
}

var (
	bothOutcomes        = []string{"true", "false"}
	requirementOutcomes = []string{"valid false", "valid true, matches false", "valid true, matches true"}
	totalOutcomes       = []string{"[]", "cpu=0", "hugepages-2Mi", fmt.Sprint(int64(math.MaxInt64))}
)

var helperCases = []helperCase{
	{question: "TotalRequests", generate: totalRequestsCase, outcomes: totalOutcomes},
	{question: "TotalLimits", generate: totalLimitsCase, outcomes: totalOutcomes},
	{question: "QuantityValue", generate: quantityValueCase, outcomes: []string{"-", "9223372036854776"}},
	{question: "PodRequests", generate: podRequestsCase, outcomes: []string{"cpu=0", "example.com/gpu"}},
	{question: "NodeResources", generate: nodeResourcesCase, outcomes: []string{"cpu=0", "example.com/gpu"}},
	{question: "ResizeDeferred", generate: resizeDeferredCase, outcomes: bothOutcomes},
	{question: "OwnRequirement", generate: requirementCase, outcomes: requirementOutcomes},
	{question: "PodsRequirement", generate: requirementCase, outcomes: requirementOutcomes},
	{question: "LabelSelector", generate: labelSelectorCase, outcomes: bothOutcomes},
	{question: "NodeSelectorTerm", generate: nodeSelectorTermCase, outcomes: bothOutcomes},
	{question: "RequiredNodes", generate: requiredNodesCase, outcomes: bothOutcomes},
	{question: "Tolerates", generate: toleratesCase, outcomes: bothOutcomes},
	{question: "Repels", generate: repelsCase, outcomes: bothOutcomes},
	{question: "SignTolerations", generate: signTolerationsCase, outcomes: []string{"[]", "tolerationSeconds"}, canonical: canonicalFragment},
	{question: "ScaleScores", generate: scaleScoresCase, outcomes: []string{"[]", "100", "-"}},
}

func TestHelpersAgreeWithKubernetes(t *testing.T) {
	skipUnderRace(t)
	forEachHelpersGuest(t, func(t *testing.T, guest string) {
		w := newWorld(t)
		p := w.load(argsFor(guest, ""))
		testHelpers(t, w, func(pod *v1.Pod, nodes []fwk.NodeInfo) (got []string) {
			state, _ := w.begin(p, pod)
			for _, node := range nodes {
				got = append(got, p.Filter(w.ctx, state, pod, node).Message())
			}
			return got
		})
	})
}

// A guest's unit tests must see what the guest will see in the scheduler.
func TestHelpersAgreeWithKubernetesOnObjectsForTests(t *testing.T) {
	skipUnderRace(t)
	testHelpers(t, newWorld(t), func(pod *v1.Pod, nodes []fwk.NodeInfo) (got []string) {
		converted := k8s.NewPod(pod)
		for _, node := range nodes {
			got = append(got, answers.For(converted, k8s.NewNode(node.Node())))
		}
		return got
	})
}

// testHelpers runs every case. ask returns an SDK's answer for each node.
func testHelpers(t *testing.T, w *world, ask func(*v1.Pod, []fwk.NodeInfo) []string) {
	const pods = 1500
	for seed, c := range helperCases {
		t.Run(c.question, func(t *testing.T) {
			g := newGenerator(uint64(seed))
			for _, name := range edgeNodeNames {
				w.setNode(g.edgeNode(name))
			}
			var wanted []string
			for i := range pods {
				w.setNode(g.edgeNode(pick(g, edgeNodeNames...)))
				nodes := w.update()
				pod := newPod(fmt.Sprint(c.question, i), "question", c.question)
				kubernetes := c.generate(g, pod)
				untouched := pod.DeepCopy()
				for n, got := range ask(pod, nodes) {
					node := nodes[n].Node()
					want := fmt.Sprint(kubernetes(node))
					if got != want && (c.canonical == nil || c.canonical(got) != c.canonical(want)) {
						t.Fatalf("got %s, want %s, for\n%s---\n%s", got, want, must(yaml.Marshal(pod)), must(yaml.Marshal(node)))
					}
					wanted = append(wanted, want)
				}
				if !equality.Semantic.DeepEqual(pod, untouched) {
					t.Fatalf("the question changed the pod (-before +after):\n%s", cmp.Diff(untouched, pod))
				}
			}
			wantOutcomes(t, wanted, c.outcomes...)
		})
	}
}

// wantOutcomes checks a generator: each outcome must be part of some answers, and not of all.
func wantOutcomes(t *testing.T, all []string, outcomes ...string) {
	t.Helper()
	for _, outcome := range outcomes {
		count := 0
		for _, answer := range all {
			if strings.Contains(answer, outcome) {
				count++
			}
		}
		if count == 0 || count == len(all) {
			t.Errorf("%q is in %d of the %d generated answers", outcome, count, len(all))
		}
	}
}

// onAnyNode is an answer that depends on the pod alone.
func onAnyNode(answer any) func(*v1.Node) any { return func(*v1.Node) any { return answer } }

// toss sets one of the question's arguments to true or false, and returns which.
func (g *generator) toss(pod *v1.Pod, argument string) bool {
	value := g.IntN(2) == 0
	pod.Annotations[argument] = fmt.Sprint(value)
	return value
}

func sortedAmounts(amounts map[v1.ResourceName]int64) (words []string) {
	for name, amount := range amounts {
		words = append(words, fmt.Sprint(name, "=", amount))
	}
	slices.Sort(words)
	return words
}

// inThousandths gives the highest int64 for an amount that is beyond it, as the SDKs say they do.
func inThousandths(list v1.ResourceList) []string {
	amounts := map[v1.ResourceName]int64{}
	for name, quantity := range list {
		amounts[name] = math.MaxInt64
		if quantity.Cmp(*resource.NewMilliQuantity(math.MaxInt64, resource.DecimalSI)) < 0 {
			amounts[name] = quantity.MilliValue()
		}
	}
	return sortedAmounts(amounts)
}

func asCounted(r fwk.Resource) []string {
	amounts := map[v1.ResourceName]int64{
		v1.ResourceCPU: r.GetMilliCPU(), v1.ResourceMemory: r.GetMemory(),
		v1.ResourceEphemeralStorage: r.GetEphemeralStorage(), v1.ResourcePods: int64(r.GetAllowedPodNumber()),
	}
	maps.Copy(amounts, r.GetScalarResources())
	return sortedAmounts(amounts)
}

func totalRequestsCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	g.giveResources(pod)
	options := resourcehelper.PodResourcesOptions{SkipPodLevelResources: g.toss(pod, "containersOnly")}
	if g.toss(pod, "defaults") {
		options.NonMissingContainerRequests = v1.ResourceList{v1.ResourceCPU: resource.MustParse("100m"), v1.ResourceMemory: resource.MustParse("2")}
	}
	return onAnyNode(inThousandths(resourcehelper.PodRequests(pod.DeepCopy(), options)))
}

// totalLimitsCase gives no defaults, since Kubernetes has none for limits.
func totalLimitsCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	g.giveResources(pod)
	options := resourcehelper.PodResourcesOptions{SkipPodLevelResources: g.toss(pod, "containersOnly")}
	return onAnyNode(inThousandths(resourcehelper.PodLimits(pod.DeepCopy(), options)))
}

func quantityValueCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	milli := mostly(g, 1000*(g.Int64N(7)-3)+pick[int64](g, 0, 1, 500, 999), math.MaxInt64, -math.MaxInt64, g.Int64())
	pod.Annotations["milli"] = fmt.Sprint(milli)
	return onAnyNode(resource.NewMilliQuantity(milli, resource.DecimalSI).Value())
}

func podRequestsCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	g.giveResources(pod)
	// For a pod that requests no CPU or no memory, Kubernetes can count the overhead twice on top of a pod-level 1.1Gi.
	if pod.Spec.Resources != nil {
		pod.Spec.Overhead[v1.ResourceCPU] = resource.MustParse("5m")
		pod.Spec.Overhead[v1.ResourceMemory] = resource.MustParse("1")
	}
	return onAnyNode(asCounted(must(framework.NewPodInfo(pod.DeepCopy())).CalculateResource().Resource))
}

func nodeResourcesCase(*generator, *v1.Pod) func(*v1.Node) any {
	return func(node *v1.Node) any {
		return fmt.Sprint(asCounted(framework.NewResource(node.Status.Capacity)), " of which ", asCounted(framework.NewResource(node.Status.Allocatable)))
	}
}

func resizeDeferredCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	pod.Status.Conditions = upTo(g, 3, g.resizeCondition)
	return onAnyNode(resourcehelper.IsPodResizeDeferred(pod))
}

func preferOnly(pod *v1.Pod, term v1.NodeSelectorTerm) {
	pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{{Weight: 1, Preference: term}},
	}}
}

// requirementCase puts one requirement in the pod's affinity, and in the arguments from which the guest makes its own.
func requirementCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	r := pick(g, g.requirement(), v1.NodeSelectorRequirement{Key: g.oddLabelKey(), Operator: v1.NodeSelectorOpDoesNotExist})
	pod.Annotations["key"] = r.Key
	pod.Annotations["operator"] = fmt.Sprint(slices.Index(selectorOperators, r.Operator))
	pod.Annotations["values"] = strings.Join(append([]string{"values:"}, r.Values...), ",")
	term := v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{r}}
	preferOnly(pod, term)
	// This calls labels.NewRequirement.
	selector, err := nodeaffinity.NewNodeSelector(&v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}})
	return func(node *v1.Node) any {
		return fmt.Sprintf("valid %t, matches %t", err == nil, err == nil && selector.Match(node))
	}
}

func labelSelectorCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{LabelSelector: g.labelSelector()}}
	selector, err := metav1.LabelSelectorAsSelector(pod.Spec.TopologySpreadConstraints[0].LabelSelector)
	return func(node *v1.Node) any { return err == nil && selector.Matches(labels.Set(node.Labels)) }
}

func nodeSelectorTermCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	preferOnly(pod, g.nodeTerm(g.anyField))
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	return func(node *v1.Node) any { return err == nil && terms.Score(node) > 0 }
}

func requiredNodesCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	g.requireNodes(pod, g.anyField)
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *v1.Node) any {
		matches, _ := required.Match(node) // The scheduler's filters ignore this error too.
		return matches
	}
}

func toleratesCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	pod.Spec.Tolerations = upTo(g, 3, g.edgeToleration)
	comparisons := g.toss(pod, "comparisons")
	return func(node *v1.Node) any {
		return corev1.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &node.Spec.Taints[0], comparisons)
	}
}

func repelsCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	pod.Spec.Tolerations = upTo(g, 4, g.edgeToleration)
	comparisons := g.toss(pod, "comparisons")
	return func(node *v1.Node) any {
		_, found := corev1.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, pod.Spec.Tolerations, helper.DoNotScheduleTaintsFilterFunc(), comparisons)
		return found
	}
}

func signTolerationsCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	// Kubernetes' sort leaves the order of tolerations with the same key and value open if there are more than 12.
	const stableUpTo = 12
	pod.Spec.Tolerations = upTo(g, stableUpTo, g.edgeToleration)
	return onAnyNode(fwk.TolerationsSignerName + " " + string(must(json.Marshal(fwk.TolerationsSigner(pod)))))
}

// canonicalFragment spells a fragment's JSON in one way: there are several to escape a character.
func canonicalFragment(answer string) string {
	key, encoded, _ := strings.Cut(answer, " ")
	var value any
	if err := json.Unmarshal([]byte(encoded), &value); err != nil {
		return answer
	}
	return key + " " + string(must(json.Marshal(value)))
}

func scaleScoresCase(g *generator, pod *v1.Pod) func(*v1.Node) any {
	scores := upTo(g, 4, func() fwk.NodeScore {
		return fwk.NodeScore{Score: mostly(g, pick(g, 0, 1, g.Int64N(300)), -1, -250, 1<<40, math.MaxInt64)}
	})
	spell := func() (words []string) {
		for _, node := range scores {
			words = append(words, fmt.Sprint(node.Score))
		}
		return words
	}
	pod.Annotations["scores"] = strings.Join(spell(), " ")
	helper.DefaultNormalizeScore(fwk.MaxScore, g.toss(pod, "reverse"), scores)
	return onAnyNode(spell())
}
