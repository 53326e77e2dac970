package plugin_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/guests/sdk/k8s"
	"github.com/schedbench/schedbench/plugin/testdata/placement"
)

const demandingPod = `
metadata:
  namespace: shop
  labels: {app: web}
  annotations: {Filter: placement}
  creationTimestamp: "1970-01-01T00:01:00Z"
  deletionTimestamp: "1970-01-01T00:02:00Z"
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["8"]}]
          matchFields: [{key: metadata.name, operator: NotIn, values: [old]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 30, preference: {matchExpressions: [{key: age, operator: Lt, values: ["3"]}, {key: odd, operator: Near}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, namespaces: [data], labelSelector: {matchLabels: {app: db}, matchExpressions: [{key: old, operator: DoesNotExist}]}}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 50, podAffinityTerm: {topologyKey: host, namespaceSelector: {}}}
  topologySpreadConstraints:
  - {topologyKey: host, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - topologyKey: zone
    maxSkew: 2
    minDomains: 3
    whenUnsatisfiable: DoNotSchedule
    nodeAffinityPolicy: Ignore
    nodeTaintsPolicy: Honor
    matchLabelKeys: [version]
    labelSelector: {matchExpressions: [{key: app, operator: Exists}]}
  initContainers:
  - {name: once, ports: [{containerPort: 1}], resources: {requests: {memory: 1.1Ki}}}
  - {name: side, restartPolicy: Always, ports: [{containerPort: 2, hostPort: 3, protocol: UDP}], resources: {limits: {cpu: 2}}}
  containers:
  - {name: main, restartPolicy: Always, ports: [{containerPort: 4, hostPort: 5, hostIP: "::1", protocol: TCP}], resources: {requests: {memory: 1Ei}}}
  resources: {limits: {cpu: 4}}
  overhead: {cpu: 5m}
`

func TestSDKGuestSeesWhereAPodMayRun(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(probeGuest(), ""))
	for manifest, want := range map[string]string{
		demandingPod: `[shop true [{app web}] 60 120]
{{[{[{zone 0 [a b]} {cores 4 [8]}] [{metadata.name 1 [old]}]}]} [{30 {[{age 5 [3]} {odd 6 []}] []}}]}
{[{{[{app 0 [db]} {old 3 []}]} [data] nil zone}] []}
{[] [{50 {nil [] {[]} host}}]}
[{host 1 1 false true false nil []} {zone 2 3 true false true {[{app 2 []}]} [version]}]
{[{false [{memory 1126400}]} {true []}] [{false [{memory 9223372036854775807}]}] [] [{cpu 5}] false}
{[{false []} {true [{cpu 2000}]}] [{false []}] [{cpu 4000}] [{cpu 5}] true}
[{once true   0 1} {side false UDP  3 2} {main false TCP ::1 5 4}]`,
		"metadata: {annotations: {Filter: placement}}": "[ false [] -62135596800 -62135596800]\n{nil []}\n{[] []}\n{[] []}\n[]\n{[] [] [] [] false}\n{[] [] [] [] true}\n[]",
	} {
		pod := &v1.Pod{}
		check(t, yaml.UnmarshalStrict([]byte(manifest), pod))
		wantStatus(t, "the pod", w.callAt(p, "Filter", pod), "Unschedulable: "+want)
		if got := placement.Describe(k8s.NewPod(pod)); got != want {
			t.Errorf("k8s.NewPod gives\n%s\nwant\n%s", got, want)
		}
	}
}

func TestSDKGuestFollowsPodCountsAndPorts(t *testing.T) {
	forEachSDK(t, testSDKGuestFollowsPodCountsAndPorts)
}

func testSDKGuestFollowsPodCountsAndPorts(t *testing.T, probe string) {
	node := newNode("n")
	node.Status.Capacity = v1.ResourceList{v1.ResourcePods: resource.MustParse("9")}
	node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: resource.MustParse("7")}
	w := newWorld(t, node)
	p := w.load(argsFor(probe, ""))
	pod := newPod("p", "Filter", "usage")
	server := newPod("server")
	wantStatus(t, "an empty node", w.callAt(p, "Filter", pod), "Unschedulable: 0 [] 9 7")
	server.Spec.Containers = []v1.Container{{Ports: []v1.ContainerPort{{HostPort: 80}}}}
	bound := w.bind(server, "n")
	wantStatus(t, "with a pod", w.callAt(p, "Filter", pod), "Unschedulable: 1 [{TCP 0.0.0.0 80}] 9 7")
	check(t, w.cache.RemovePod(w.logger, bound))
	wantStatus(t, "without it again", w.callAt(p, "Filter", pod), "Unschedulable: 0 [] 9 7")
}

func TestSDKGuestListsSelectors(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	app := func(name string) map[string]string { return map[string]string{"app": name} }
	in := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name}
	}
	for _, object := range []runtime.Object{
		&v1.Service{ObjectMeta: in("default", "web"), Spec: v1.ServiceSpec{Selector: app("web")}},
		&v1.Service{ObjectMeta: in("default", "external")},
		&v1.Service{ObjectMeta: in("other", "web"), Spec: v1.ServiceSpec{Selector: app("other")}},
		&v1.ReplicationController{ObjectMeta: in("default", "mine"), Spec: v1.ReplicationControllerSpec{Selector: app("rc")}},
		&appsv1.ReplicaSet{ObjectMeta: in("default", "mine"), Spec: appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: app("rs")}}},
		&appsv1.StatefulSet{ObjectMeta: in("default", "mine"), Spec: appsv1.StatefulSetSpec{Selector: &metav1.LabelSelector{MatchLabels: app("sts")}}},
	} {
		check(t, w.client.Tracker().Add(object))
	}
	p := w.load(argsFor(probeGuest(), "listers"))
	w.handle.SharedInformerFactory().Start(w.ctx.Done())
	w.handle.SharedInformerFactory().WaitForCacheSync(w.ctx.Done())
	pod := newPod("p", "Filter", "selectors")
	for owner, want := range map[[3]string]string{
		{"v1", "ReplicationController", "mine"}:  "&{[{app 0 [rc]}]}",
		{"apps/v1", "ReplicaSet", "mine"}:        "&{[{app 0 [rs]}]}",
		{"apps/v1", "StatefulSet", "mine"}:       "&{[{app 0 [sts]}]}",
		{"apps/v1", "ReplicaSet", "gone"}:        "<nil>",
		{"example.com/v1", "ReplicaSet", "mine"}: "<nil>",
	} {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner[0], Kind: owner[1], Name: owner[2], Controller: new(true)}}
		wantStatus(t, fmt.Sprint(owner), w.callAt(p, "Filter", pod), "Unschedulable: 1 &{[{app 0 [web]}]} "+want)
	}
	wantError(t, w.callAt(w.load(argsFor(probeGuest(), "")), "Filter", pod).AsError(), "call WatchSelectors from the constructor")
}

// The host leaves the names out only if the scores are those of PreScore's nodes, in their order.
func TestSDKNormalizeScoreGetsTheRightNames(t *testing.T) {
	forEachSDK(t, testSDKNormalizeScoreGetsTheRightNames)
}

func testSDKNormalizeScoreGetsTheRightNames(t *testing.T, probe string) {
	w := newWorld(t, newNodes(3)...)
	p := w.load(argsFor(probe, ""))
	pod := newPod("p", "NormalizeScore", "list")
	state, nodes := w.begin(p, pod)
	nodes = []fwk.NodeInfo{nodes[2], nodes[0]}
	check(t, p.PreScore(w.ctx, state, pod, nodes).AsError())
	scored := fwk.NodeScoreList{{Name: nodes[0].Node().Name, Score: -7}, {Name: nodes[1].Node().Name, Score: 1 << 40}}
	for _, scores := range []fwk.NodeScoreList{scored, {scored[1], scored[0]}, scored[:1], {scored[0], {Name: "other"}}, nil} {
		var want []string
		for _, s := range scores {
			want = append(want, fmt.Sprintf("{%s %d}", s.Name, s.Score))
		}
		wantStatus(t, "the scores", p.ScoreExtensions().NormalizeScore(w.ctx, state, pod, slices.Clone(scores)), fmt.Sprint("Unschedulable: ", want))
	}
}
