//go:build tools

// Package staging is never compiled, and only `go mod tidy` reads it.
//
// Kubernetes requires its staging modules at v0.0.0, a version that does not
// exist, so go.mod has to require each at the real one. These imports make tidy
// keep those that no other package imports. Without them `go list -m all` fails
// here, and `go mod tidy` fails in a module that imports perf.
package staging

import (
	_ "k8s.io/cli-runtime"
	_ "k8s.io/code-generator/pkg/util"
	_ "k8s.io/cri-api"
	_ "k8s.io/cri-streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
