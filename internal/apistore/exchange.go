package apistore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

// exchange is one HTTP request for a resource.
type exchange struct {
	request
	store  *Store
	http   *http.Request
	body   []byte
	format format
}

// query reads a verb's options from the URL.
func (e exchange) query(options runtime.Object) error {
	if err := scheme.ParameterCodec.DecodeParameters(e.http.URL.Query(), v1.SchemeGroupVersion, options); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

func (e exchange) get() (*http.Response, error) {
	o, err := e.store.get(e.request)
	return e.respond(http.StatusOK, o, err)
}

func (e exchange) list() (*http.Response, error) {
	var options metav1.ListOptions
	if err := e.query(&options); err != nil {
		return nil, err
	}
	found, err := e.store.list(e.request, options)
	if err != nil {
		return nil, err
	}
	data, err := e.format.encodeList(found)
	if err != nil {
		return nil, err
	}
	return newResponse(e.http, http.StatusOK, e.format.MediaType, io.NopCloser(bytes.NewReader(data))), nil
}

func (e exchange) watch() (*http.Response, error) {
	var options metav1.ListOptions
	if err := e.query(&options); err != nil {
		return nil, err
	}
	if e.format.StreamSerializer == nil {
		return nil, apierrors.NewBadRequest("a watch cannot be sent as " + e.format.MediaType)
	}
	w, err := e.store.watch(e.http.Context(), e.request, options)
	if err != nil {
		return nil, err
	}
	return newResponse(e.http, http.StatusOK, e.format.MediaType+";stream=watch", newStream(w, e.format)), nil
}

func (e exchange) create() (*http.Response, error) {
	var options metav1.CreateOptions
	if err := e.query(&options); err != nil {
		return nil, err
	}
	o, err := decodeObject(e.http, e.body, e.format.kind)
	if err != nil {
		return nil, err
	}
	created, err := e.store.create(e.request, o, options)
	if e.subresource != "" {
		return e.succeed(http.StatusCreated, err)
	}
	return e.respond(http.StatusCreated, created, err)
}

func (e exchange) update() (*http.Response, error) {
	var options metav1.UpdateOptions
	if err := e.query(&options); err != nil {
		return nil, err
	}
	o, err := decodeObject(e.http, e.body, e.format.kind)
	if err != nil {
		return nil, err
	}
	updated, err := e.store.update(e.request, o, options)
	return e.respond(http.StatusOK, updated, err)
}

func (e exchange) patch() (*http.Response, error) {
	var options metav1.PatchOptions
	if err := e.query(&options); err != nil {
		return nil, err
	}
	patched, err := e.store.patch(e.request, types.PatchType(e.http.Header.Get("Content-Type")), e.body, options)
	return e.respond(http.StatusOK, patched, err)
}

func (e exchange) delete() (*http.Response, error) {
	options, err := e.deleteOptions()
	if err != nil {
		return nil, err
	}
	return e.succeed(http.StatusOK, e.store.delete(e.request, options))
}

func (e exchange) deleteCollection() (*http.Response, error) {
	var selection metav1.ListOptions
	if err := e.query(&selection); err != nil {
		return nil, err
	}
	options, err := e.deleteOptions()
	if err != nil {
		return nil, err
	}
	return e.succeed(http.StatusOK, e.store.deleteCollection(e.request, options, selection))
}

func (e exchange) deleteOptions() (metav1.DeleteOptions, error) {
	if len(e.body) > 0 {
		return decodeDeleteOptions(e.http, e.body)
	}
	var options metav1.DeleteOptions
	err := e.query(&options)
	return options, err
}

// respond sends the store's answer, or passes its error on.
func (e exchange) respond(code int, o Object, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	data, err := e.format.encode(o)
	if err != nil {
		return nil, err
	}
	return newResponse(e.http, code, e.format.MediaType, io.NopCloser(bytes.NewReader(data))), nil
}

// succeed answers a request that has no object to return, or passes its error on.
func (e exchange) succeed(code int, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	return jsonResponse(e.http, code, &metav1.Status{TypeMeta: typeMeta("Status"), Status: metav1.StatusSuccess, Code: int32(code)})
}

// jsonResponse sends a status or a discovery document, which every client can read as JSON.
func jsonResponse(req *http.Request, code int, document any) (*http.Response, error) {
	data, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return newResponse(req, code, runtime.ContentTypeJSON, io.NopCloser(bytes.NewReader(data))), nil
}

func newResponse(req *http.Request, code int, contentType string, body io.ReadCloser) *http.Response {
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", code, http.StatusText(code)),
		StatusCode:    code,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        http.Header{"Content-Type": {contentType}},
		Body:          body,
		ContentLength: -1,
		Request:       req,
	}
}
