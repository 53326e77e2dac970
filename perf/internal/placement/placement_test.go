package placement

import (
	"fmt"
	"io"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/testgang"
)

func node(name, cpu string) *v1.Node {
	allocatable := v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu), v1.ResourcePods: resource.MustParse("110")}
	return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1.NodeStatus{Allocatable: allocatable}}
}

// compare places 6 pods of one core on two nodes of 4 cores, one of them cordoned. The
// reference has the plugin that keeps pods off that node, and the other arm has it as kind says.
func compare(t *testing.T, kind arm.Kind, room apiobjects.Room) results.Placement {
	t.Helper()
	objects := &apiobjects.Set{Nodes: []*v1.Node{node("open", "4"), node("cordoned", "4")}, Room: room}
	objects.Nodes[1].Spec.Unschedulable = true
	core := v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")}}
	for i := range 6 {
		objects.Pods = append(objects.Pods, &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("pod-", i)},
			Spec:       v1.PodSpec{Containers: []v1.Container{{Resources: core}}},
		})
	}
	cfg, err := latest.Default()
	if err != nil {
		t.Fatal(err)
	}
	spec := func(name string, kind arm.Kind) arm.Spec {
		return arm.Spec{Name: name, Parts: []arm.Part{{Plugin: names.NodeUnschedulable, Native: names.NodeUnschedulable, Kind: kind}}}
	}
	arms := []arm.Spec{spec("native", arm.Compiled), spec("other", kind)}
	p, err := Compare(t.Context(), arm.Environment{Config: cfg}, arms, objects, job.NewReporter(io.Discard))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestArmsThatAgreeNeedNoControl(t *testing.T) {
	p := compare(t, arm.Compiled, apiobjects.AmpleRoom)
	if p.Differs() || len(p.Arms) != 2 || p.Pods != 6 || p.Unplaced != 2 {
		t.Errorf("got %+v, want 2 equal arms, and 2 of 6 pods unplaced", p)
	}
}

func TestAnArmWithoutTheFilterDiffersForEveryPod(t *testing.T) {
	p := compare(t, arm.Absent, apiobjects.AmpleRoom)
	if len(p.Arms) != 3 {
		t.Fatalf("got %+v, want two arms and the control", p)
	}
	other := p.Arms[1]
	if other.Differing != 6 || !strings.Contains(other.Example, "other prefers cordoned or open, and native prefers open") {
		t.Errorf("the other arm is %+v", other)
	}
	if control := p.Arms[2]; control.Arm != results.ArmControl || control.Differing != 0 {
		t.Errorf("the control is %+v", control)
	}
	if got := p.Arms[0].Packing; got.Unschedulable != 2 || got.NodesUsed != 1 || got.CPU.Min != 0 || got.CPU.Max != 1 {
		t.Errorf("the reference packs %+v", got)
	}
	if got := other.Packing; got.Unschedulable != 0 || got.NodesUsed != 2 || got.CPU.Median != 0.75 {
		t.Errorf("the other arm packs %+v", got)
	}
}

func TestInATightClusterPodsMakeRoomForTheNext(t *testing.T) {
	if p := compare(t, arm.Compiled, 2); p.Unplaced != 0 {
		t.Errorf("%d pods found no node", p.Unplaced)
	}
}

func TestAGangsPodsFindTheirSiblings(t *testing.T) {
	objects := &apiobjects.Set{Nodes: []*v1.Node{node("open", "4")}}
	for i := range 7 {
		objects.Pods = append(objects.Pods, &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("pod-", i)}})
	}
	testgang.Divide(objects, 3)
	cfg, err := latest.Default()
	if err != nil {
		t.Fatal(err)
	}
	env := arm.Environment{Config: cfg, Others: objects.Others}
	env.Catalog.Added = []arm.Native{{Name: "Gang", New: testgang.Factory("Gang", testgang.None)}}
	spec := arm.Spec{Name: "native", Parts: []arm.Part{{Plugin: "Gang", Native: "Gang", Kind: arm.Compiled}}}
	p, err := Compare(t.Context(), env, []arm.Spec{spec, spec}, objects, job.NewReporter(io.Discard))
	if err != nil || p.Differs() || p.Unplaced != 1 {
		t.Errorf("got %+v, %v, want only the pod of the incomplete gang unplaced", p, err)
	}
}
