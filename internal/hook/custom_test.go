package hook

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	fwk "k8s.io/kube-scheduler/framework"
)

func TestAHintHearsOfItsCustomResource(t *testing.T) {
	resource := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	client := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{resource: "WidgetList"})
	factory := dynamicinformer.NewDynamicSharedInformerFactory(client, 0)
	s := newTestScheduler(t)
	OnFailure(s.Scheduler, func(pod *v1.Pod, _ *fwk.Status) { s.fired.note("failed", pod.Name) })
	watched, err := WatchCustomResources(t.Context(), s.Scheduler, factory)
	check(t, err)
	if !slices.Equal(watched, []schema.GroupVersionResource{resource}) {
		t.Fatalf("it watches %v", watched)
	}
	s.addPod(widgets, nil)
	s.start()
	s.fired.await(t, "failed "+widgets)

	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(resource.GroupVersion().WithKind("Widget"))
	widget.SetName("one")
	_, err = client.Resource(resource).Create(t.Context(), widget, metav1.CreateOptions{})
	check(t, err)
	factory.Start(t.Context().Done())
	s.fired.await(t, "widget false true")
}
