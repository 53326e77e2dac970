// Package schedbench holds the module's own go.mod and go.sum, with which the
// built-in guests are built. The library is in the packages perf, perf/results, reports and plugin.
package schedbench

import _ "embed"

// GoMod is the text of go.mod.
//
//go:embed go.mod
var GoMod []byte

// GoSum is the text of go.sum.
//
//go:embed go.sum
var GoSum []byte
