package plugin_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/builtin"
)

// This file compares the built-in guests that watch resources with their in-tree originals. Its
// clusters are small and have few names, so that most terms and claims meet something. Unlike
// `schedbench verify`, it demands the very same hints, skips and choice of pods to sign alike.

func TestInterPodAffinityAgreesWithTheOriginal(t *testing.T) {
	skipUnderRace(t)
	if testing.Short() {
		t.Skip("slow: compiles a built-in guest")
	}
	for name, tc := range map[string]struct {
		args     config.InterPodAffinityArgs
		config   string
		fastPath bool
	}{
		"defaults":  {args: config.InterPodAffinityArgs{HardPodAffinityWeight: 1}},
		"fast path": {config: `{"hardPodAffinityWeight": 0}`, fastPath: true},
		"arguments": {
			args:   config.InterPodAffinityArgs{HardPodAffinityWeight: 40, IgnorePreferredTermsOfExistingPods: true},
			config: `{"hardPodAffinityWeight": 40, "ignorePreferredTermsOfExistingPods": true}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.InterPodAffinityHostnameFastPath, tc.fastPath)
			w := newWorld(t)
			native := must(interpodaffinity.New(w.ctx, &tc.args, w.handle, gates()))
			pair := newOriginalAndGuest(w, native, tc.config)
			compareOnAffinities(pair)
			wantOutcomes(t, pair.answers, "PreFilter Skip", "PreFilter Unschedulable", "pod affinity rules", "match pod anti-affinity", "existing pods",
				"Filter Success", "PreScore Skip", "PreScore Error", "normalised 100", "AssignedPod true", "AssignedPod false", "Node true", "Node false")
		})
	}
}

func compareOnAffinities(pair *originalAndGuest) {
	const pods, mostRunning = 600, 6
	g := newGenerator(1)
	w := pair.world
	namespaces := w.handle.SharedInformerFactory().Core().V1().Namespaces().Informer().GetStore()
	nodeNames := []string{"a", "b", "c", "d"}
	for _, name := range nodeNames {
		w.setNode(g.nodeInDomains(name))
	}
	var running []*v1.Pod
	for i := range pods {
		check(w.t, namespaces.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pick(g, "x", "y"), Labels: g.fewLabels()}}))
		w.setNode(g.nodeInDomains(pick(g, nodeNames...)))
		pod := g.podWithAffinities(fmt.Sprint("pod-", i))
		nominated := g.podWithAffinities("nominated")
		nodes := w.update()
		tried := pick(g, nodes...)
		pair.compare(pod, func(pl fwk.Plugin) []string {
			return slices.Concat(filterStatuses(w, pl, pod, nodes), trialStatuses(w, pl, pod, tried, nominated), normalisedScores(w, pl, pod, nodes))
		})
		pair.compareSignatures(pod)
		before := g.podWithAffinities("other")
		before.Spec.NodeName = mostly(g, "a", "")
		after := before.DeepCopy()
		after.Labels = g.fewLabels()
		for _, change := range [][2]any{{nil, after}, {before, after}, {before, nil}} {
			pair.compareHints(pod, fwk.AssignedPod, change[0], change[1])
		}
		pair.compareHints(pod, fwk.Node, mostly[any](g, g.nodeInDomains("a"), nil), g.nodeInDomains("a"))

		running = append(running, w.bind(pod, pick(g, nodeNames...)))
		for len(running) > g.IntN(4*mostRunning) || len(running) > mostRunning {
			check(w.t, w.cache.RemovePod(w.logger, running[0]))
			running = running[1:]
		}
	}
}

func (g *generator) fewLabels() map[string]string {
	return mostly(g, map[string]string{"app": pick(g, "a", "b")}, nil)
}

// nodeInDomains returns a node that may lack a topology key, or share its hostname with another.
func (g *generator) nodeInDomains(name string) *v1.Node {
	node := newNode(name)
	node.Labels = map[string]string{"zone": pick(g, "1", "2", ""), v1.LabelHostname: mostly(g, name, "a")}
	delete(node.Labels, mostly(g, "", "zone", v1.LabelHostname))
	return node
}

func (g *generator) podWithAffinities(name string) *v1.Pod {
	selector := func() *metav1.LabelSelector {
		operator := pick(g, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn)
		if g.IntN(40) == 0 {
			operator = "Near"
		}
		requirement := metav1.LabelSelectorRequirement{Key: "app", Operator: operator, Values: []string{pick(g, "a", "b")}}
		return mostly(g, &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}, nil, &metav1.LabelSelector{})
	}
	term := func() v1.PodAffinityTerm {
		return v1.PodAffinityTerm{
			TopologyKey: pick(g, "zone", v1.LabelHostname), LabelSelector: selector(),
			Namespaces: pick(g, nil, nil, []string{"x", "unknown"}), NamespaceSelector: pick(g, nil, selector()),
		}
	}
	weighted := func() v1.WeightedPodAffinityTerm {
		return v1.WeightedPodAffinityTerm{Weight: pick[int32](g, 1, 7, 29, 100), PodAffinityTerm: term()}
	}
	affinity := func() *v1.PodAffinity {
		return pick(g, nil, &v1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: upTo(g, 2, term), PreferredDuringSchedulingIgnoredDuringExecution: upTo(g, 2, weighted),
		})
	}
	pod := newPod(name)
	pod.Namespace = mostly(g, pick(g, "x", "y"), "unknown")
	pod.Labels = g.fewLabels()
	pod.Spec.Affinity = &v1.Affinity{PodAffinity: affinity(), PodAntiAffinity: (*v1.PodAntiAffinity)(affinity())}
	return pod
}

func TestVolumeZoneAgreesWithTheOriginal(t *testing.T) {
	skipUnderRace(t)
	if testing.Short() {
		t.Skip("slow: compiles a built-in guest")
	}
	const pods = 600
	g := newGenerator(1)
	w := newWorld(t)
	pair := newOriginalAndGuest(w, must(volumezone.New(w.ctx, nil, w.handle, gates())), "")
	informers := w.handle.SharedInformerFactory()
	for i := range pods {
		w.setNode(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: pick(g, "a", "b", "c"), Labels: g.zoneLabels("1", "2", "")}})
		claim := g.claim()
		volume := g.zonalVolume()
		class := &storagev1.StorageClass{
			ObjectMeta:        metav1.ObjectMeta{Name: pick(g, "a", "b")},
			VolumeBindingMode: pick(g, nil, new(storagev1.VolumeBindingImmediate), new(storagev1.VolumeBindingWaitForFirstConsumer)),
		}
		check(t, informers.Core().V1().PersistentVolumeClaims().Informer().GetStore().Add(claim))
		check(t, informers.Core().V1().PersistentVolumes().Informer().GetStore().Add(volume))
		check(t, informers.Storage().V1().StorageClasses().Informer().GetStore().Add(class))
		pod := newPod(fmt.Sprint("pod-", i))
		pod.Spec.Volumes = upTo(g, 2, g.podVolume)
		nodes := w.update()
		pair.compare(pod, func(pl fwk.Plugin) []string {
			withoutPreFilter := pl.(fwk.FilterPlugin).Filter(w.ctx, framework.NewCycleState(), pod, nodes[0])
			return append(filterStatuses(w, pl, pod, nodes), "alone "+describe(withoutPreFilter))
		})
		pair.compareSignatures(pod)
		pair.compareHints(pod, fwk.PersistentVolumeClaim, nil, claim)
		pair.compareHints(pod, fwk.StorageClass, nil, class)
		before := g.zonalVolume()
		before.Name = volume.Name
		pair.compareHints(pod, fwk.PersistentVolume, mostly[any](g, before, nil), volume)
	}
	wantOutcomes(t, pair.answers, "PreFilter Skip", "Filter Success", "no available volume zone", "PersistentVolumeClaim had no name", "no pv name",
		"PersistentVolume had no name", "VolumeBindingMode not set", `persistentvolumeclaim "missing"`, `persistentvolume "missing"`, `k8s.io "missing"`,
		"PersistentVolume true", "PersistentVolume false", "PersistentVolumeClaim true", "StorageClass true")
}

func (g *generator) zoneLabels(values ...string) map[string]string {
	labels := map[string]string{}
	for range g.IntN(3) {
		key := mostly(g, pick(g, v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone), v1.LabelTopologyRegion, v1.LabelFailureDomainBetaRegion)
		labels[key] = pick(g, values...)
	}
	return labels
}

func (g *generator) zonalVolume() *v1.PersistentVolume {
	return &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pick(g, "a", "b"), Labels: g.zoneLabels("1", "2", "1__2", "2__ 1__2", "1__", "")}}
}

func (g *generator) claim() *v1.PersistentVolumeClaim {
	claim := &v1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: mostly(g, "default", "other"), Name: pick(g, "a", "b")}}
	claim.Spec.VolumeName = mostly(g, pick(g, "a", "b", ""), "missing")
	claim.Spec.StorageClassName = mostly(g, new(pick(g, "a", "b")), nil, new("missing"))
	claim.Annotations = pick(g, nil, nil, map[string]string{v1.BetaStorageClassAnnotation: pick(g, "", "a")})
	return claim
}

func (g *generator) podVolume() v1.Volume {
	claim := &v1.PersistentVolumeClaimVolumeSource{ClaimName: mostly(g, pick(g, "a", "b"), "", "missing"), ReadOnly: mostly(g, false, true)}
	return v1.Volume{Name: pick(g, "data", "logs"), VolumeSource: mostly(g, v1.VolumeSource{PersistentVolumeClaim: claim},
		v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}, v1.VolumeSource{Secret: &v1.SecretVolumeSource{SecretName: "s"}})}
}

// originalAndGuest is an in-tree plugin and its built-in guest, in one world.
type originalAndGuest struct {
	*world
	native, guest fwk.Plugin
	// answers are all of the original's.
	answers []string
	// firstSigned has, for the original and for the guest, the first pod that got each signature.
	firstSigned map[fwk.Plugin]map[string]string
}

func newOriginalAndGuest(w *world, native fwk.Plugin, guestConfig string) *originalAndGuest {
	name := native.Name()
	guest := w.load(watching(argsFor(builtIn(name), guestConfig), builtin.Watch(name)...))
	return &originalAndGuest{world: w, native: native, guest: guest, firstSigned: map[fwk.Plugin]map[string]string{native: {}, guest: {}}}
}

func (p *originalAndGuest) compare(pod *v1.Pod, ask func(fwk.Plugin) []string) {
	p.t.Helper()
	want := ask(p.native)
	if diff := cmp.Diff(want, ask(p.guest)); diff != "" {
		p.t.Fatalf("(-native +wasm):\n%s\nfor\n%s", diff, must(yaml.Marshal(pod)))
	}
	p.answers = append(p.answers, want...)
}

func (p *originalAndGuest) compareSignatures(pod *v1.Pod) {
	p.t.Helper()
	p.compare(pod, func(pl fwk.Plugin) []string {
		fragments, status := pl.(fwk.SignPlugin).SignPod(p.ctx, pod)
		if !status.IsSuccess() {
			return []string{"SignPod " + status.Code().String()}
		}
		signature := string(must(json.Marshal(fragments)))
		first := p.firstSigned[pl]
		if first[signature] == "" {
			first[signature] = pod.Name
		}
		return []string{"signed like " + first[signature]}
	})
}

// compareHints takes a hint's error for Queue, as the scheduler does.
func (p *originalAndGuest) compareHints(pod *v1.Pod, resource fwk.EventResource, before, after any) {
	p.t.Helper()
	p.compare(pod, func(pl fwk.Plugin) []string {
		events := must(pl.(fwk.EnqueueExtensions).EventsToRegister(p.ctx))
		event := events[slices.IndexFunc(events, func(e fwk.ClusterEventWithHint) bool { return e.Event.Resource == resource })]
		hint, err := event.QueueingHintFn(p.logger, pod, before, after)
		return []string{fmt.Sprint(event.Event.ActionType, " ", resource, " ", hint == fwk.Queue || err != nil)}
	})
}

func filterStatuses(w *world, pl fwk.Plugin, pod *v1.Pod, nodes []fwk.NodeInfo) []string {
	state := framework.NewCycleState()
	_, status := pl.(fwk.PreFilterPlugin).PreFilter(w.ctx, state, pod, nodes)
	answer, _, _ := strings.Cut(describe(status), "parsing pod:") // A guest has its own words for what is wrong with a selector.
	answers := []string{"PreFilter " + answer}
	if !status.IsSuccess() {
		return answers
	}
	for _, node := range nodes {
		answers = append(answers, "Filter "+describe(pl.(fwk.FilterPlugin).Filter(w.ctx, state, pod, node)))
	}
	return answers
}

// trialStatuses filters a copy of a node as preemption does: with a nominated pod, and then without one pod after another.
func trialStatuses(w *world, pl fwk.Plugin, pod *v1.Pod, node fwk.NodeInfo, nominated *v1.Pod) (answers []string) {
	original := framework.NewCycleState()
	_, status := pl.(fwk.PreFilterPlugin).PreFilter(w.ctx, original, pod, w.update())
	if !status.IsSuccess() {
		return nil
	}
	filter := func(state fwk.CycleState, node fwk.NodeInfo) {
		answers = append(answers, "trial "+describe(pl.(fwk.FilterPlugin).Filter(w.ctx, state, pod, node)))
	}
	extensions := pl.(fwk.PreFilterPlugin).PreFilterExtensions()
	state := original.Clone()
	trial := node.Snapshot()
	added, _ := framework.NewPodInfo(nominated) // As in the scheduler, it lacks the terms that are not valid.
	trial.AddPodInfo(added)
	check(w.t, extensions.AddPod(w.ctx, state, pod, added, trial).AsError())
	filter(state, trial)
	for _, victim := range node.GetPods() {
		check(w.t, trial.RemovePod(w.logger, victim.GetPod()))
		check(w.t, extensions.RemovePod(w.ctx, state, pod, victim, trial).AsError())
		filter(state, trial)
	}
	filter(original, node)
	return answers
}

func normalisedScores(w *world, pl fwk.Plugin, pod *v1.Pod, nodes []fwk.NodeInfo) []string {
	state := framework.NewCycleState()
	status := pl.(fwk.PreScorePlugin).PreScore(w.ctx, state, pod, nodes)
	answers := []string{"PreScore " + status.Code().String()}
	if !status.IsSuccess() {
		return answers
	}
	scorer := pl.(fwk.ScorePlugin)
	var scores fwk.NodeScoreList
	for _, node := range nodes {
		score, status := scorer.Score(w.ctx, state, pod, node)
		check(w.t, status.AsError())
		scores = append(scores, fwk.NodeScore{Name: node.Node().Name, Score: score})
		answers = append(answers, fmt.Sprint("raw ", score))
	}
	check(w.t, scorer.ScoreExtensions().NormalizeScore(w.ctx, state, pod, scores).AsError())
	for _, score := range scores {
		answers = append(answers, fmt.Sprint("normalised ", score.Score))
	}
	return answers
}
