package results_test

import (
	"fmt"
	"log"

	"github.com/schedbench/schedbench/perf/results"
)

// This prints each arm's overhead in time per pod.
func Example() {
	result, err := results.Open("../../internal/results/testdata/format3")
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range result.Groups() {
		reference := group.Reference()
		if group.Unit != "ns/op" || group.Point != "" || reference == nil {
			continue
		}
		for _, series := range group.Arms {
			if contrast, ok := results.Compare(series, reference); ok && series != reference && contrast.Overhead != nil {
				fmt.Printf("%s as %s: %.2f times %s\n", series.Comparison, series.Arm, contrast.Overhead.Center, reference.Arm)
			}
		}
	}
	// Output:
	// scheduler NodeNumber, basic, 10 nodes, cores=1 as wasm: 1.14 times native
	// scheduler NodeNumber, basic, 10 nodes as wasm: 0.96 times native
}
