package hook

import (
	"net/http"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"
)

// ReplaceExtender puts what replace returns in the place of the named extender. extenders is the
// list of a scheduler or of one of its profiles. They all share it, so all of them call the new one.
func ReplaceExtender(extenders []fwk.Extender, name string, replace func(fwk.Extender) fwk.Extender) error {
	i := slices.IndexFunc(extenders, func(extender fwk.Extender) bool { return extender.Name() == name })
	if i < 0 {
		return changed("extender under the name of its URL")
	}
	extenders[i] = replace(extenders[i])
	return nil
}

// HTTPClientOf returns the client that Kubernetes has made for an extender.
func HTTPClientOf(extender fwk.Extender) (*http.Client, error) {
	return privateField[*http.Client](extender, "client")
}
