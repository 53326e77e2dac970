package harness

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/suite"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// List writes, for people to read, the suites, plugins and workloads that [Run] knows, with the time that each takes.
func List(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	var failure error
	row := func(name string, o request.Request, about string) {
		p, err := newPlan(o)
		if err != nil {
			failure = err
			return
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", name, human.Duration(p.Estimate()), about)
	}
	fmt.Fprintln(table, "Suites (--suite)")
	for _, name := range suite.Names() {
		s, err := suite.Load(name)
		if err != nil {
			return err
		}
		row(name, request.Request{Suite: name}, s.Description)
	}
	fmt.Fprintln(table, "\nPlugins (--plugin), timed in the default suite")
	for _, name := range builtin.Names() {
		row(name, request.Request{Plugins: []string{name}}, "On "+plan.HomeWorkload(name)+". Arms: "+strings.Join(plan.BuiltInArms(name), ", ")+".")
	}
	if len(catalog.Added) > 0 {
		fmt.Fprintln(table, "\nYour compiled plugins (--plugin), which a --guest can be compared with")
	}
	for _, native := range catalog.Added {
		if native.Twin == "" {
			fmt.Fprintf(table, "  %s\n", native.Name)
		} else {
			fmt.Fprintf(table, "  %s, as an arm of %s\n", native.Name, native.Twin)
		}
	}
	fmt.Fprintln(table, "\nWorkloads (--workload), timed for one plugin's native and wasm arms at 500 nodes")
	for _, name := range workload.Names() {
		row(name, request.Request{Plugins: []string{"ImageLocality"}, Workloads: []string{name}}, workload.Summary(name))
	}
	if failure != nil {
		return failure
	}
	// These run only at points that are closed to guests.
	closed := []string{names.DefaultBinder, names.TopologyPlacementGenerator, names.PodGroupPodsCount}
	twins := slices.DeleteFunc(catalog.Plugins(), func(name string) bool {
		return slices.Contains(closed, name) || slices.Contains(builtin.Names(), name) || catalog.IsAdded(name)
	})
	fmt.Fprintln(table, "\nCompiled plugins that a --guest can be compared with (--plugin)")
	for line := range slices.Chunk(twins, 4) {
		fmt.Fprintf(table, "  %s\n", strings.Join(line, "\t"))
	}
	fmt.Fprintln(table, "\nTimes are for 2 cores, and the most that reaching a precision may take.")
	return table.Flush()
}
