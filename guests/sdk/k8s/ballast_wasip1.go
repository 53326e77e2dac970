package k8s

import "runtime"

// ballast raises the collector's target by its own size. Kubernetes' packages keep megabytes that every
// collection must mark, and at Go's smallest target a port collects every few dozen pods. Nothing writes
// to its pages, so they take no memory. A higher GOGC would instead multiply the heap of a large cluster.
var ballast = make([]byte, 8<<20)

// Without a use, the linker would drop it.
func init() { runtime.KeepAlive(&ballast) }
