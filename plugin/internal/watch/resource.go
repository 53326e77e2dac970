// Package watch follows the resources that a guest reads. [ParseResource] reads their
// names, [Informers] gives each an informer, and a [Feed] tells what has changed in one.
package watch

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// resourceName is a plural, and then a version and a group. The core group can do without both.
var resourceName = regexp.MustCompile(`^([a-z][-a-z0-9]*)(?:\.(v\d+(?:(?:alpha|beta)\d+)?)(?:\.([a-z0-9][-.a-z0-9]*))?)?$`)

// ParseResource reads a name as kubectl and the scheduler's events have it.
func ParseResource(name string) (schema.GroupVersionResource, error) {
	match := resourceName.FindStringSubmatch(name)
	if match == nil {
		return schema.GroupVersionResource{}, fmt.Errorf("%q is not a resource; write PLURAL.VERSION.GROUP in lower case, "+
			"as in storageclasses.v1.storage.k8s.io, or for the core group only the plural, as in persistentvolumes", name)
	}
	resource := schema.GroupVersionResource{Resource: match[1], Version: match[2], Group: match[3]}
	if resource.Version == "" {
		resource.Version = "v1"
	}
	return resource, nil
}

// Name is the reverse of [ParseResource].
func Name(resource schema.GroupVersionResource) string {
	if resource.Group == "" && resource.Version == "v1" {
		return resource.Resource
	}
	return strings.TrimSuffix(resource.Resource+"."+resource.Version+"."+resource.Group, ".")
}
