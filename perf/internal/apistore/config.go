package apistore

import "k8s.io/client-go/rest"

// Config returns the configuration for clients that reach the store over HTTP.
func (s *Store) Config() *rest.Config {
	return &rest.Config{Host: "http://apistore.invalid"}
}
