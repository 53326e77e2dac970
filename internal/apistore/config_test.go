package apistore

import (
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
)

func TestConfigHasTheLimitsOfADefaultScheduler(t *testing.T) {
	want := must(latest.Default()).ClientConnection
	got := newStore(t).Config()
	if got.QPS != want.QPS || got.Burst != int(want.Burst) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDiscovery(t *testing.T) {
	s := newStore(t, gooseDefinition())
	config := unlimited(s, runtime.ContentTypeProtobuf)
	client := must(discovery.NewDiscoveryClientForConfigAndClient(config, must(rest.HTTPClientFor(config))))
	mapper := restmapper.NewDiscoveryRESTMapper(must(restmapper.GetAPIGroupResources(client)))
	for name, want := range map[schema.GroupKind]meta.RESTMapping{
		{Kind: "Pod"}:                         {Resource: podResource, Scope: meta.RESTScopeNamespace},
		{Group: "example.com", Kind: "Goose"}: {Resource: geese, Scope: meta.RESTScopeNamespace},
		{Group: "storage.k8s.io", Kind: "CSINode"}: {
			Resource: schema.GroupVersionResource{Group: "storage.k8s.io", Version: "v1", Resource: "csinodes"},
			Scope:    meta.RESTScopeRoot,
		},
	} {
		if got := must(mapper.RESTMapping(name)); got.Resource != want.Resource || got.Scope != want.Scope {
			t.Errorf("%s is at %s, with the scope %s", name, got.Resource, got.Scope.Name())
		}
	}
	if version := must(s.Client().Discovery().ServerVersion()); version.Major != "1" || version.Minor == "" {
		t.Errorf("the version is %#v", version)
	}
}

func TestAnUnknownResourceIsMissingUntilItIsDefined(t *testing.T) {
	s := newStore(t)
	_, err := s.Client().Discovery().ServerResourcesForGroupVersion("example.com/v1")
	wantError(t, "discovery", err, apierrors.IsNotFound)
	_, err = dynamic.NewForConfigOrDie(s.Config()).Resource(geese).List(t.Context(), metav1.ListOptions{})
	wantError(t, "a list", err, apierrors.IsNotFound)
	if got := s.Missing(); !slices.Equal(got, []schema.GroupVersionResource{geese.GroupVersion().WithResource(""), geese}) {
		t.Errorf("missing: %v", got)
	}
	if got := s.Reads(); !slices.Equal(got, []schema.GroupVersionResource{geese}) {
		t.Errorf("read: %v", got)
	}
	check(t, s.Put(gooseDefinition()))
	if got := s.Missing(); len(got) > 0 {
		t.Errorf("still missing: %v", got)
	}
}

func TestMetadataClient(t *testing.T) {
	s := newStore(t, gooseDefinition())
	client := metadata.NewForConfigOrDie(s.Config())
	factory := metadatainformer.NewSharedInformerFactory(client, 0)
	for resource, named := range map[schema.GroupVersionResource]func(string) Object{podResource: namedPod, geese: namedGoose} {
		follow(t, s, factory.ForResource(resource).Informer(), named)
		objects := client.Resource(resource).Namespace("a")
		if items := must(objects.List(t.Context(), metav1.ListOptions{})).Items; len(items) != 1 || items[0].Name != "after" {
			t.Errorf("%s: listed %v", resource, items)
		}
		check(t, objects.Delete(t.Context(), "after", metav1.DeleteOptions{}))
	}
}

// Goose and GooseList are the types that a plugin would have for its custom resource.
type Goose struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
}

type GooseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Goose `json:"items"`
}

func (g *Goose) DeepCopyObject() runtime.Object {
	copied := *g
	g.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

func (l *GooseList) DeepCopyObject() runtime.Object {
	copied := *l
	copied.Items = slices.Clone(l.Items)
	return &copied
}

// The client is set up as a generated clientset's is.
func TestTypedClientOfACustomResource(t *testing.T) {
	s := newStore(t, gooseDefinition())
	types := runtime.NewScheme()
	types.AddKnownTypes(geese.GroupVersion(), &Goose{}, &GooseList{})
	metav1.AddToGroupVersion(types, geese.GroupVersion())
	metav1.AddToGroupVersion(types, schema.GroupVersion{Version: "v1"})
	config := s.Config()
	config.GroupVersion = new(geese.GroupVersion())
	config.APIPath = "/apis"
	config.NegotiatedSerializer = serializer.NewCodecFactory(types).WithoutConversion()

	// A client that asks for protobuf gets JSON, since a custom resource has nothing else.
	config.ContentType = runtime.ContentTypeProtobuf
	source := cache.NewListWatchFromClient(must(rest.RESTClientFor(config)), "geese", "", fields.Everything())
	informer := cache.NewSharedIndexInformer(source, &Goose{}, 0, nil)
	follow(t, s, informer, namedGoose)
	g := informer.GetStore().List()[0].(*Goose).DeepCopyObject().(*Goose)
	if g.Spec.Size != 3 {
		t.Errorf("got %v", g)
	}

	config.ContentType = s.Config().ContentType
	client := must(rest.RESTClientFor(config))
	g.Spec.Size = 4
	var updated Goose
	check(t, client.Put().Namespace("a").Resource("geese").Name("after").Body(g).Do(t.Context()).Into(&updated))
	if updated.Spec.Size != 4 || updated.Generation != 1 {
		t.Errorf("got %v", updated)
	}
	check(t, client.Delete().Namespace("a").Resource("geese").Name("after").Body(&metav1.DeleteOptions{}).Do(t.Context()).Error())
}
