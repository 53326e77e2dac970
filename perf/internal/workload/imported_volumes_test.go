package workload

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// localKey is a label by which a driver names a node.
const localKey = "local.example/node"

// zonalCluster has two nodes in each of three zones, which can attach that many volumes. Each runs a pod of db, whose
// volume is zonal and for one pod, and one of cache, whose volume is local. Zone 0 also runs the pods of web, which has a Service,
// and of api, which has a ReplicaSet. Each pod has the label zone, for the test to know its model's.
func zonalCluster(attachable int32) *imported.Cluster {
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }
	api := map[string]string{"app": "api"}
	c := &imported.Cluster{
		Namespaces:  []v1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "default"}}},
		Services:    []*v1.Service{{ObjectMeta: meta("web"), Spec: v1.ServiceSpec{Selector: map[string]string{"app": "web"}}}},
		ReplicaSets: []*appsv1.ReplicaSet{{ObjectMeta: meta("api"), Spec: appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: api}}}},
	}
	apps := []string{"db", "cache", "web", "api"}
	for _, app := range apps {
		c.Specs = append(c.Specs, v1.PodSpec{Containers: []v1.Container{{Name: app, Image: app}}, Volumes: []v1.Volume{{Name: "data"}}})
	}
	addClaim := func(p *imported.Pod, mode v1.PersistentVolumeAccessMode, key, value string) {
		modes := []v1.PersistentVolumeAccessMode{mode}
		claim := &v1.PersistentVolumeClaim{ObjectMeta: meta(p.Name), Spec: v1.PersistentVolumeClaimSpec{AccessModes: modes, VolumeName: p.Name}}
		claim.Annotations = map[string]string{volume.AnnBindCompleted: "yes"}
		term := v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}}}}
		c.Claims = append(c.Claims, claim)
		c.Volumes = append(c.Volumes, &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: p.Name}, Spec: v1.PersistentVolumeSpec{
			AccessModes: modes, NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}}},
			PersistentVolumeSource: v1.PersistentVolumeSource{CSI: &v1.CSIPersistentVolumeSource{Driver: "disk.example", VolumeHandle: p.Name}},
		}})
		p.Claims = []imported.ClaimUse{{Volume: "data", Claim: p.Name}}
	}
	for i := range 6 {
		name := fmt.Sprint("node-", i)
		zone := fmt.Sprint(i % 3)
		c.Nodes = append(c.Nodes, v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, localKey: name, v1.LabelTopologyZone: zone}},
			Status:     v1.NodeStatus{Capacity: v1.ResourceList{"pods": resource.MustParse("110")}},
		})
		driver := storagev1.CSINodeDriver{Name: "disk.example", NodeID: name, Allocatable: &storagev1.VolumeNodeResources{Count: &attachable}}
		c.CSINodes = append(c.CSINodes, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{driver}}})
		for spec, app := range apps {
			p := imported.Pod{Namespace: "default", Name: fmt.Sprint(app, "-", i), Node: name, Spec: spec, Labels: map[string]string{"app": app, "zone": zone}}
			switch {
			case app == "db":
				addClaim(&p, v1.ReadWriteOncePod, v1.LabelTopologyZone, zone)
			case app == "cache":
				addClaim(&p, v1.ReadWriteOnce, localKey, name)
			case zone != "0":
				continue
			case app == "api":
				p.Owner = &imported.Owner{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "api"}
			}
			c.Running = append(c.Running, p)
		}
	}
	return c
}

// judge asks the default profile about new pods beside a set's running ones.
type judge struct {
	t       *testing.T
	state   *clusterstate.State
	profile *clusterstate.Profile
}

func newJudge(t *testing.T, set *apiobjects.Set) judge {
	state, err := clusterstate.New(t.Context(), set.Namespaces, set.Others...)
	check(t, err)
	cfg, err := latest.Default()
	check(t, err)
	profile, err := state.Profile(t.Context(), &cfg.Profiles[0], nil)
	check(t, err)
	t.Cleanup(func() { check(t, profile.Close()) })
	for _, node := range set.Nodes {
		state.SetNode(node)
	}
	for _, pod := range set.WarmupPods {
		_, err := state.Bind(pod, pod.Spec.NodeName)
		check(t, err)
	}
	return judge{t, state, profile}
}

func (j judge) filter(pod *v1.Pod) clusterstate.Fit {
	fit, err := j.profile.Filter(j.t.Context(), pod, clusterstate.All, rand.New(rand.NewPCG(1, 1)))
	check(j.t, err)
	return fit
}

// spreadTo returns the nodes that PodTopologySpread gives its top score.
func (j judge) spreadTo(pod *v1.Pod) (best []fwk.NodeInfo) {
	fit := j.filter(pod)
	check(j.t, j.profile.RunPreScorePlugins(j.t.Context(), fit.State, pod, fit.Feasible).AsError())
	scores, status := j.profile.RunScorePlugins(j.t.Context(), fit.State, pod, fit.Feasible)
	check(j.t, status.AsError())
	for i, node := range scores {
		if slices.Contains(node.Scores, fwk.PluginScore{Name: names.PodTopologySpread, Score: 2 * fwk.MaxScore}) {
			best = append(best, fit.Feasible[i])
		}
	}
	return best
}

func zonesOf(nodes []fwk.NodeInfo) string {
	zones := sets.New[string]()
	for _, node := range nodes {
		zones.Insert(node.Node().Labels[v1.LabelTopologyZone])
	}
	return fmt.Sprint(len(nodes), " in ", sets.List(zones))
}

func TestZonesAndDefaultSpreadingHoldAtAnySize(t *testing.T) {
	for _, nodes := range []int{3, 6, 18} {
		_, _, set := importObjects(t, zonalCluster(100), apiobjects.Size{Nodes: nodes, Pods: 48})
		j := newJudge(t, set)
		perZone := nodes / 3
		got := map[string]int{}
		for _, pod := range set.Pods {
			where := j.filter(pod).Feasible
			if pod.Spec.Volumes[0].PersistentVolumeClaim == nil {
				where = j.spreadTo(pod)
			}
			got[fmt.Sprintf("%s of zone %s: %s", pod.Labels["app"], pod.Labels["zone"], zonesOf(where))]++
		}
		want := map[string]int{fmt.Sprintf("web of zone 0: %d in [1 2]", 2*perZone): 6, fmt.Sprintf("api of zone 0: %d in [1 2]", 2*perZone): 6}
		for zone := range 3 {
			want[fmt.Sprintf("db of zone %d: %d in [%[1]d]", zone, perZone)] = 6
			want[fmt.Sprintf("cache of zone %d: 1 in [%[1]d]", zone)] = 6
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%d nodes, the measured pods by where they go: %s", nodes, diff)
		}
		// A Service, a ReplicaSet, each node's CSINode, and a claim and a volume for each pod of db and cache.
		if want := 2 + nodes + 2*(2*nodes+36); len(set.Others) != want {
			t.Errorf("%d nodes have %d other objects, want %d", nodes, len(set.Others), want)
		}
	}
}

func TestMeasuredPodsWithVolumesFitAtTheAttachLimitAndBesideThemselves(t *testing.T) {
	for _, attachable := range []int32{2, 3} {
		_, _, set := importObjects(t, zonalCluster(attachable), apiobjects.Size{Nodes: 12, Pods: 48})
		j := newJudge(t, set)
		apps := map[string]int{}
		for _, pod := range set.Pods {
			apps[pod.Labels["app"]]++
			fit := j.filter(pod)
			if len(fit.Feasible) == 0 {
				t.Fatalf("with %d volumes a node, %s fits none: %s", attachable, pod.Name, fit.Reason)
			}
			bound, err := j.state.Bind(pod, fit.Feasible[0].Node().Name)
			check(t, err)
			if again := j.filter(apiobjects.NewSequence([]*v1.Pod{pod}, 1).Pod(0)); len(again.Feasible) == 0 {
				t.Errorf("with %d volumes a node, %s cannot come again: %s", attachable, pod.Name, again.Reason)
			}
			check(t, j.state.Evict(bound))
		}
		full := attachable == 2
		if got := fmt.Sprint(apps); got != "map[api:6 cache:18 db:18 web:6]" || set.Room > 4 || full != (len(set.WarmupPods) < 32) {
			t.Errorf("with %d volumes a node, %d pods run, and %s are measured, %d at once", attachable, len(set.WarmupPods), got, set.Room)
		}
	}
}

func TestTheExportedConfigurationKeepsZonesAndSpreading(t *testing.T) {
	dir, _, _ := importObjects(t, zonalCluster(100), apiobjects.Size{})
	set, err := load(t, filepath.Join(dir, imported.ConfigFile), apiobjects.Size{}).Objects()
	check(t, err)
	j := newJudge(t, set)
	for _, pod := range set.Pods {
		got := zonesOf(j.filter(pod).Feasible)
		want := fmt.Sprintf("in [%s]", pod.Labels["zone"])
		if pod.Spec.Volumes[0].PersistentVolumeClaim == nil {
			got = zonesOf(j.spreadTo(pod))
			want = "4 in [1 2]"
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s goes to %s, want %s", pod.Name, got, want)
		}
	}
}
