package workload

import (
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

func TestEachGangHasExactlyItsPods(t *testing.T) {
	objects := objectsOf(t, "gangs", apiobjects.Size{Nodes: 3, WarmupPods: 5, Pods: 12})
	members := map[string]int64{}
	for _, pod := range objects.Pods {
		members[pod.Labels["example.schedbench.dev/gang"]]++
	}
	sizes := map[string]int64{}
	for _, object := range objects.Others {
		if object.GetNamespace() == "measured" && members[object.GetName()] > 0 {
			sizes[object.GetName()], _, _ = unstructured.NestedInt64(object.(*unstructured.Unstructured).Object, "spec", "size")
		}
	}
	if want := map[string]int64{"gang-0": 5, "gang-1": 5, "gang-2": 2}; !maps.Equal(members, want) || !maps.Equal(sizes, want) {
		t.Errorf("the gangs have the pods %v and the sizes %v, want %v", members, sizes, want)
	}
}
