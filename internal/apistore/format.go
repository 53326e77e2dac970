package apistore

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/client-go/kubernetes/scheme"
)

// The kinds that a client asks for when it wants only the objects' metadata.
var (
	metadataKind     = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")
	metadataListKind = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList")
)

// format is how the objects of a kind are sent to one client over HTTP.
type format struct {
	runtime.SerializerInfo
	kind         *kind
	onlyMetadata bool
}

// negotiate picks the format by the request's Accept header.
func negotiate(req *http.Request, k *kind) (format, error) {
	options, serializer, err := negotiation.NegotiateOutputMediaType(req, scheme.Codecs, offer{k})
	return format{SerializerInfo: serializer, kind: k, onlyMetadata: options.Convert != nil}, err
}

// offer implements [negotiation.EndpointRestrictions] for a kind.
type offer struct {
	kind *kind
}

func (o offer) AllowsMediaTypeTransform(mediaType, subtype string, target *schema.GroupVersionKind) bool {
	if target != nil {
		return *target == metadataKind || *target == metadataListKind
	}
	return o.kind.goType != nil || mediaType+"/"+subtype != runtime.ContentTypeProtobuf
}

func (offer) AllowsServerVersion(string) bool { return false }

func (offer) AllowsStreamSchema(name string) bool { return name == "watch" }

// encode does not use a versioning codec, which would set the kind of a shared object in place.
func (f format) encode(o Object) ([]byte, error) {
	if !f.onlyMetadata {
		return runtime.Encode(f.Serializer, f.kind.withTypeMeta(o))
	}
	return runtime.Encode(f.Serializer, metadataOf(o))
}

func (f format) encodeList(l listing) ([]byte, error) {
	if f.onlyMetadata {
		list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: l.version}}
		list.SetGroupVersionKind(metadataListKind)
		for _, item := range l.items {
			list.Items = append(list.Items, *metadataOf(item))
		}
		return runtime.Encode(f.Serializer, list)
	}
	list, err := l.listObject()
	if err != nil {
		return nil, err
	}
	list.GetObjectKind().SetGroupVersionKind(l.kind.GroupVersion().WithKind(l.kind.listKind))
	return runtime.Encode(f.Serializer, list)
}

func metadataOf(o Object) *metav1.PartialObjectMetadata {
	partial := meta.AsPartialObjectMetadata(o)
	partial.SetGroupVersionKind(metadataKind)
	return partial
}

// decodeObject reads the body of a request for a kind. That of a subresource may be of another, such as a Binding.
func decodeObject(req *http.Request, body []byte, k *kind) (Object, error) {
	input, err := negotiation.NegotiateInputSerializer(req, false, scheme.Codecs)
	if err != nil {
		return nil, err
	}
	var into runtime.Object
	if k.goType == nil {
		if input.MediaType == runtime.ContentTypeProtobuf {
			return nil, negotiation.NewUnsupportedMediaTypeError([]string{runtime.ContentTypeJSON, runtime.ContentTypeYAML})
		}
		into = &unstructured.Unstructured{}
	}
	decoded, _, err := input.Serializer.Decode(body, new(k.GroupVersionKind), into)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	o, isObject := decoded.(Object)
	if !isObject {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the body is a %T, and not an object", decoded))
	}
	return o, nil
}

func decodeDeleteOptions(req *http.Request, body []byte) (metav1.DeleteOptions, error) {
	var options metav1.DeleteOptions
	input, err := negotiation.NegotiateInputSerializer(req, false, scheme.Codecs)
	if err != nil {
		return options, err
	}
	if input.MediaType == runtime.ContentTypeJSON {
		// The options may bear the apiVersion of a custom resource, which the scheme's decoder would refuse.
		err = json.Unmarshal(body, &options)
	} else {
		err = runtime.DecodeInto(input.Serializer, body, &options)
	}
	if err != nil {
		return options, apierrors.NewBadRequest(err.Error())
	}
	return options, nil
}
