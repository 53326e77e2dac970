package apistore

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

// The plurals are those of client-go's informers, and every kind can be put and read back by every route.
func TestEveryBuiltInKindIsServed(t *testing.T) {
	s := newStore(t)
	factory := informers.NewSharedInformerFactory(s.Client(), 0)
	overHTTP := kubernetes.NewForConfigOrDie(unlimited(s, "application/vnd.kubernetes.protobuf")).CoreV1().RESTClient()
	if len(s.builtIn.byResource) < 100 {
		t.Errorf("only %d kinds are known", len(s.builtIn.byResource))
	}
	for resource, k := range s.builtIn.byResource {
		if _, err := factory.ForResource(resource); err != nil {
			t.Error(err)
		}
		o := k.empty()
		o.SetNamespace("a")
		o.SetName("x")
		check(t, s.Put(o))
		found := must(s.Dynamic().Resource(resource).Namespace("a").Get(t.Context(), "x", metav1.GetOptions{}))
		if found.GroupVersionKind() != k.GroupVersionKind {
			t.Errorf("%s has a %s", resource, found.GroupVersionKind())
		}
		prefix := "/apis"
		if k.Group == "" {
			prefix = "/api"
		}
		list := must(overHTTP.Get().AbsPath(prefix, k.GroupVersion().String(), resource.Resource).Do(t.Context()).Get())
		if items := reflect.ValueOf(list).Elem().FieldByName("Items"); items.Len() != 1 {
			t.Errorf("%s has %d objects", resource, items.Len())
		}
		check(t, s.Remove(o))
	}
	for resource, namespaced := range map[schema.GroupVersionResource]bool{
		podResource: true,
		resourcev1.SchemeGroupVersion.WithResource("resourceclaims"): true,
		resourcev1.SchemeGroupVersion.WithResource("resourceslices"): false,
	} {
		if s.builtIn.byResource[resource].namespaced != namespaced {
			t.Errorf("%s has the wrong scope", resource)
		}
	}
}

func TestPutGetAndRemove(t *testing.T) {
	first := pod("p")
	s := newStore(t, first, pod("b"))
	second := pod("p")
	check(t, s.Put(second))
	if stored, _ := s.Get(pod("p")); stored != second {
		t.Errorf("got %v, and not the very object that was put", stored)
	}
	if first.UID == "" || second.UID != first.UID || first.ResourceVersion != "2" || second.ResourceVersion != "4" {
		t.Errorf("the pod was %v and is %v", first.ObjectMeta, second.ObjectMeta)
	}
	if all := must(s.List(&v1.Pod{})); len(all) != 2 || all[1] != second {
		t.Errorf("listed %v", all)
	}
	check(t, s.Remove(pod("p")))
	check(t, s.Remove(pod("p")))
	if _, exists := s.Get(pod("p")); exists {
		t.Error("the pod is still there")
	}
}

func TestPutRefuses(t *testing.T) {
	noPlural := gooseDefinition()
	unstructured.RemoveNestedField(noPlural.Object, "spec", "names", "plural")
	for want, o := range map[string]Object{
		"a Pod has no name":                    pod(""),
		"is not a kind that Kubernetes stores": &v1.Binding{},
		"needs both an apiVersion and a kind":  &unstructured.Unstructured{},
		"spec.names.plural":                    noPlural,
	} {
		if err := newStore(t).Put(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADefinitionCorrectsTheGuess(t *testing.T) {
	s := newStore(t, goose("g"))
	if guessed := must(s.ResourceOf(goose("g"))); guessed.Resource != "gooses" {
		t.Errorf("guessed %s", guessed)
	}
	check(t, s.Put(gooseDefinition()))
	if defined := must(s.ResourceOf(goose("g"))); defined != geese {
		t.Errorf("got %s", defined)
	}
	must(s.Dynamic().Resource(geese).Namespace("a").Get(t.Context(), "g", metav1.GetOptions{}))
}

func TestAnObjectIsServedInEveryVersion(t *testing.T) {
	slice := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: "s"}, Spec: resourcev1.ResourceSliceSpec{NodeName: new("n")}}
	s := newStore(t, slice, gooseDefinition(), goose("g"))
	if older := must(s.Client().ResourceV1beta1().ResourceSlices().Get(t.Context(), "s", metav1.GetOptions{})); older.Spec.NodeName != "n" {
		t.Errorf("got %v", older)
	}
	beta := schema.GroupVersionResource{Group: "example.com", Version: "v1beta1", Resource: "geese"}
	if older := must(s.Dynamic().Resource(beta).Namespace("a").Get(t.Context(), "g", metav1.GetOptions{})); older.GetAPIVersion() != "example.com/v1beta1" {
		t.Errorf("got %v", older)
	}
	if stored, _ := s.Get(goose("g")); stored.(*unstructured.Unstructured).GetAPIVersion() != "example.com/v1" {
		t.Errorf("the stored object has become %v", stored)
	}
}

func TestListSelects(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		labelled := pod("labelled")
		labelled.Labels = map[string]string{"app": "web"}
		bound := pod("bound")
		bound.Spec.NodeName = "n"
		bound.Spec.ServiceAccountName = "robot"
		other := pod("other")
		other.Namespace = "b"
		for _, o := range []Object{other, labelled, bound} {
			check(t, s.Put(o))
		}
		for _, c := range []struct {
			namespace string
			options   metav1.ListOptions
			want      []string
		}{
			{want: []string{"bound", "labelled", "other"}},
			{namespace: "b", want: []string{"other"}},
			{options: metav1.ListOptions{LabelSelector: "app in (web)"}, want: []string{"labelled"}},
			{options: metav1.ListOptions{FieldSelector: "spec.nodeName="}, want: []string{"labelled", "other"}},
			{options: metav1.ListOptions{FieldSelector: "spec.serviceAccountName=robot,spec.hostNetwork=false"}, want: []string{"bound"}},
			{options: metav1.ListOptions{FieldSelector: "metadata.name!=bound,metadata.namespace=a"}, want: []string{"labelled"}},
		} {
			var got []string
			for _, p := range must(client.CoreV1().Pods(c.namespace).List(t.Context(), c.options)).Items {
				got = append(got, p.Name)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%q %v: got %v, want %v", c.namespace, c.options, got, c.want)
			}
		}
		_, err := client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "spec.priority=1"})
		wantError(t, "a field that cannot be selected", err, apierrors.IsBadRequest)
	})
}

func TestAnswersAreCopies(t *testing.T) {
	stored := pod("p")
	stored.Labels = map[string]string{"app": "web"}
	custom := goose("g")
	s := newStore(t, stored, gooseDefinition(), custom)
	pods := s.Client().CoreV1().Pods("a")
	must(pods.Get(t.Context(), "p", metav1.GetOptions{})).Labels["app"] = "changed"
	must(pods.List(t.Context(), metav1.ListOptions{})).Items[0].Labels["app"] = "changed"
	flock := s.Dynamic().Resource(geese).Namespace("a")
	must(flock.Get(t.Context(), "g", metav1.GetOptions{})).SetName("changed")
	must(flock.List(t.Context(), metav1.ListOptions{})).Items[0].SetName("changed")
	if stored.Labels["app"] != "web" || custom.GetName() != "g" {
		t.Errorf("a client changed %v or %v", stored, custom)
	}
}

func TestActionsDoNotPileUp(t *testing.T) {
	s := newStore(t, pod("p"))
	for range 10 * actionsKept {
		must(s.Client().CoreV1().Pods("a").Get(t.Context(), "p", metav1.GetOptions{}))
	}
	eventually(t, "the actions were cleared", func() bool { return len(s.client.(*clientset).Actions()) < actionsKept })
}

func TestReadsAreToldApartByRoute(t *testing.T) {
	s := newStore(t, pod("p"), &v1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "s"}})
	must(s.Client().CoreV1().Pods("a").Get(t.Context(), "p", metav1.GetOptions{}))
	check(t, s.Client().CoreV1().Services("a").Delete(t.Context(), "s", metav1.DeleteOptions{}))
	must(s.Dynamic().Resource(geese).Watch(t.Context(), metav1.ListOptions{}))
	must(kubernetes.NewForConfigOrDie(s.Config()).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}))
	nodes := v1.SchemeGroupVersion.WithResource("nodes")
	if got := s.Reads(); !slices.Equal(got, []schema.GroupVersionResource{nodes, podResource, geese}) {
		t.Errorf("all reads: %v", got)
	}
	if got := s.Reads(ViaConfig); !slices.Equal(got, []schema.GroupVersionResource{nodes}) {
		t.Errorf("reads through Config: %v", got)
	}
}
