package results

import (
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// Name is a benchmark's name without "Benchmark" and the "-2" of GOMAXPROCS,
// such as "Cycle/plugin=NodeNumber/workload=basic/nodes=500/arm=wasm".
type Name string

// Base is the name up to its first slash.
func (n Name) Base() string { return string(benchfmt.Name(n).Base()) }

// Get returns the value of the part "/key=value", or "".
func (n Name) Get(key string) string {
	for _, part := range strings.Split(string(n), "/")[1:] {
		if value, ok := strings.CutPrefix(part, key+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns the name less the parts with the given keys. Without "point"
// and "arm", a schedbench name is a [Comparison.ID].
func (n Name) Without(keys ...string) Name {
	parts := strings.Split(string(n), "/")
	kept := slices.DeleteFunc(parts[1:], func(part string) bool {
		key, _, ok := strings.Cut(part, "=")
		return ok && slices.Contains(keys, key)
	})
	return Name(strings.Join(parts[:1+len(kept)], "/"))
}
