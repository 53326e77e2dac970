package apistore

import (
	"context"
	"testing"
	"time"

	"go.uber.org/goleak"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

var (
	podResource = v1.SchemeGroupVersion.WithResource("pods")
	// The plural that would be guessed for a Goose is "gooses".
	geese = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "geese"}
)

// must stops at an error that the test is not about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, err error, is func(error) bool) {
	t.Helper()
	if !is(err) {
		t.Errorf("%s: got the error %v", what, err)
	}
}

func newStore(t *testing.T, objects ...Object) *Store {
	t.Helper()
	s := must(New(t.Context()))
	for _, o := range objects {
		check(t, s.Put(o))
	}
	return s
}

func pod(name string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name}}
}

func goose(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1",
		"kind":       "Goose",
		"metadata":   map[string]any{"namespace": "a", "name": name},
		"spec":       map[string]any{"size": int64(3)},
	}}
}

func gooseDefinition() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   map[string]any{"name": "geese.example.com"},
		"spec": map[string]any{
			"group": "example.com",
			"scope": "Namespaced",
			"names": map[string]any{"kind": "Goose", "plural": "geese"},
			"versions": []any{
				map[string]any{"name": "v1beta1", "served": true},
				map[string]any{"name": "v1", "served": true, "subresources": map[string]any{"status": map[string]any{}}},
			},
		},
	}}
}

// unlimited returns the store's configuration without its rate limit.
func unlimited(s *Store, contentType string) *rest.Config {
	config := rest.CopyConfig(s.Config())
	config.QPS = -1
	config.ContentType = contentType
	return config
}

// eachClientset runs a test on an empty store for each way in which a clientset reaches it.
func eachClientset(t *testing.T, test func(*testing.T, *Store, kubernetes.Interface)) {
	t.Run("direct", func(t *testing.T) {
		s := newStore(t)
		test(t, s, s.Client())
	})
	for name, contentType := range map[string]string{"json": runtime.ContentTypeJSON, "protobuf": runtime.ContentTypeProtobuf} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			test(t, s, kubernetes.NewForConfigOrDie(unlimited(s, contentType)))
		})
	}
}

// eachDynamicClient does the same for dynamic clients, on a store that has the definition of geese.
func eachDynamicClient(t *testing.T, test func(*testing.T, *Store, dynamic.Interface)) {
	t.Run("direct", func(t *testing.T) {
		s := newStore(t, gooseDefinition())
		test(t, s, s.Dynamic())
	})
	t.Run("http", func(t *testing.T) {
		s := newStore(t, gooseDefinition())
		test(t, s, dynamic.NewForConfigOrDie(s.Config()))
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, wait.ForeverTestTimeout, true, func(context.Context) (bool, error) {
		return holds(), nil
	})
	if err != nil {
		t.Fatalf("it never happened that %s", what)
	}
}

// next returns a watch's next event as its type and its object's name.
func next(t *testing.T, w watch.Interface) string {
	t.Helper()
	select {
	case event := <-w.ResultChan():
		o, isObject := event.Object.(Object)
		if !isObject {
			t.Fatalf("got the event %+v", event)
		}
		return string(event.Type) + " " + o.GetName()
	case <-time.After(wait.ForeverTestTimeout):
		t.Fatal("no event came")
		return ""
	}
}
