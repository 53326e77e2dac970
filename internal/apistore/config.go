package apistore

import (
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
)

// The limits of kube-scheduler's default configuration, which a plugin's own clients inherit.
const (
	schedulerQPS   = 50
	schedulerBurst = 100
)

// Config returns a new configuration for clients that reach the store over HTTP. Like that of a kube-scheduler
// with default settings, it limits each client to 50 requests a second. Unlike that one it names no content type,
// so clients use protobuf for Kubernetes' own kinds and JSON for custom ones, which protobuf could not write.
//
// Its Transport answers each request on the caller's goroutine. There is no socket, so nothing outside
// the process can reach the store, and a client that drops the Transport reaches nothing.
//
// As in a cluster, a custom resource is not found until its definition, or here one of its objects, has been stored.
func (s *Store) Config() *rest.Config {
	return &rest.Config{
		Host:      "http://apistore.invalid",
		Transport: transport{s},
		QPS:       schedulerQPS,
		Burst:     schedulerBurst,
	}
}

type transport struct {
	store *Store
}

var requestParser = apirequest.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

// RoundTrip implements [http.RoundTripper].
func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		_ = req.Body.Close()
		if err != nil {
			return nil, err
		}
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	response, err := t.answer(req, body)
	if err != nil {
		status := responsewriters.ErrorToAPIStatus(err)
		return jsonResponse(req, int(status.Code), status)
	}
	return response, nil
}

func (t transport) answer(req *http.Request, body []byte) (*http.Response, error) {
	info, err := requestParser.NewRequestInfo(req)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if !info.IsResourceRequest {
		document, err := t.store.discover(req.URL.Path)
		if err != nil {
			return nil, err
		}
		return jsonResponse(req, http.StatusOK, document)
	}
	r := request{
		route:       ViaConfig,
		resource:    schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		namespace:   info.Namespace,
		name:        info.Name,
		subresource: info.Subresource,
	}
	k, err := t.store.served(r, info.Verb)
	if err != nil {
		return nil, err
	}
	format, err := negotiate(req, k)
	if err != nil {
		return nil, err
	}
	e := exchange{request: r, store: t.store, http: req, body: body, format: format}
	switch info.Verb {
	case "get":
		return e.get()
	case "list":
		return e.list()
	case "watch":
		return e.watch()
	case "create":
		return e.create()
	case "update":
		return e.update()
	case "patch":
		return e.patch()
	case "delete":
		return e.delete()
	case "deletecollection":
		return e.deleteCollection()
	}
	return nil, r.unsupported(req.Method)
}

// served returns the kind that a request is about, or the error for a resource that the store does not know.
func (s *Store) served(r request, verb string) (*kind, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, known := s.kindAt(r.resource)
	if known {
		return k, nil
	}
	if verb == "get" || verb == "list" || verb == "watch" {
		s.noteRead(r)
	}
	s.missing[r.resource] = struct{}{}
	return nil, notServed(fmt.Sprintf("the resource %s of %s", r.resource.Resource, r.resource.GroupVersion()))
}

func notServed(what string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotFound,
		Reason:  metav1.StatusReasonNotFound,
		Message: fmt.Sprintf("the objects in memory do not have %s; a custom resource needs its CustomResourceDefinition in the workload", what),
	}}
}
