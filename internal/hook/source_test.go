package hook

// These tests read Kubernetes' source, for what is copied or matched by name.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// sourceOf parses a package, without its tests.
func sourceOf(t *testing.T, pkg string) []*ast.File {
	t.Helper()
	listed, err := exec.Command("go", "list", "-find", "-f", `{{.Dir}}{{range .GoFiles}}{{"\n"}}{{.}}{{end}}`, pkg).Output()
	check(t, err)
	lines := strings.Split(strings.TrimSpace(string(listed)), "\n")
	var files []*ast.File
	for _, name := range lines[1:] {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(lines[0], name), nil, 0)
		check(t, err)
		files = append(files, file)
	}
	return files
}

// nodesOf returns all nodes of one type under the roots.
func nodesOf[Node, Root ast.Node](roots ...Root) (found []Node) {
	for _, root := range roots {
		for node := range ast.Preorder(root) {
			if wanted, ok := node.(Node); ok {
				found = append(found, wanted)
			}
		}
	}
	return found
}

// nameOf returns a function's name as a stack trace has it, without the package.
func nameOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	return "(" + types.ExprString(function.Recv.List[0].Type) + ")." + function.Name.Name
}

func hasString[Root ast.Node](want string, roots ...Root) bool {
	return slices.ContainsFunc(nodesOf[*ast.BasicLit](roots...), func(literal *ast.BasicLit) bool {
		return literal.Value == strconv.Quote(want)
	})
}

func TestSchedulerPerfGathersWhereWeExpect(t *testing.T) {
	var gatherers []string
	for _, function := range nodesOf[*ast.FuncDecl](sourceOf(t, schedulerPerf)...) {
		gathers := slices.ContainsFunc(nodesOf[*ast.SelectorExpr](function), func(selector *ast.SelectorExpr) bool {
			return types.ExprString(selector) == "legacyregistry.DefaultGatherer"
		})
		if !gathers {
			continue
		}
		gatherers = append(gatherers, nameOf(function))
		if nameOf(function) == gathersEachSecond && !hasString(attemptsCounter, function) {
			t.Errorf("%s no longer reads %s", gathersEachSecond, attemptsCounter)
		}
	}
	slices.Sort(gatherers)
	want := slices.Sorted(slices.Values([]string{gathersAtStart, gathersAtStop, gathersEachSecond}))
	if !slices.Equal(gatherers, want) {
		t.Errorf("scheduler_perf gathers metrics in %q, and Phases expects that in %q", gatherers, want)
	}
}

func TestSchedulerPerfWordsAFailureAsWeExpect(t *testing.T) {
	source := sourceOf(t, schedulerPerf)
	for _, format := range []string{"Error running workload %s: %s", "op %d: %w"} {
		if !hasString(format, source...) {
			t.Errorf("scheduler_perf no longer writes %q, which FailureIn looks for", format)
		}
	}
}

func TestARaceForDevicesIsWordedAsWeExpect(t *testing.T) {
	if !hasString(deviceRace, sourceOf(t, "k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources")...) {
		t.Errorf("the scheduler no longer says %q, which LostDeviceRace looks for", deviceRace)
	}
}

func TestTheTestServerReadsBazelsVariables(t *testing.T) {
	source := sourceOf(t, "k8s.io/kubernetes/cmd/kube-apiserver/app/testing")
	for _, variable := range []string{bazelRoot, bazelWorkspace} {
		if !hasString(variable, source...) {
			t.Errorf("the test API server no longer reads %s", variable)
		}
	}
}

func TestTheShareOfSampledCyclesIsTheSchedulers(t *testing.T) {
	const constant = "pluginMetricsSamplePercent"
	source := sourceOf(t, "k8s.io/kubernetes/pkg/scheduler")
	var value string
	for _, spec := range nodesOf[*ast.ValueSpec](source...) {
		if spec.Names[0].Name == constant {
			value = types.ExprString(spec.Values[0])
		}
	}
	if value != strconv.Itoa(pluginMetricsPercent) {
		t.Errorf("the scheduler's %s is %q, and our copy is %d", constant, value, pluginMetricsPercent)
	}
	draws := slices.ContainsFunc(nodesOf[*ast.CallExpr](source...), func(call *ast.CallExpr) bool {
		return types.ExprString(call) == "state.SetRecordPluginMetrics(rand.Intn(100) < "+constant+")"
	})
	if !draws {
		t.Errorf("the scheduler no longer draws its sampled cycles as SampleAlike does")
	}
}

// optionsIn returns the names of the options of scheduler.New that a package makes.
func optionsIn(t *testing.T, pkg string) (names []string) {
	for _, selector := range nodesOf[*ast.SelectorExpr](sourceOf(t, pkg)...) {
		if types.ExprString(selector.X) == "scheduler" && strings.HasPrefix(selector.Sel.Name, "With") {
			names = append(names, selector.Sel.Name)
		}
	}
	return names
}

func TestOptionsAreThoseOfKubeScheduler(t *testing.T) {
	leftOut := []string{
		"WithKubeConfig",                        // It is that of the objects in memory, which the caller has.
		"WithPodMaxInUnschedulablePodsDuration", // It comes from a flag, whose default is the option's.
		"WithBuildFrameworkCapturer",            // It only logs the profiles.
	}
	ours := slices.Sorted(slices.Values(append(optionsIn(t, "."), leftOut...)))
	theirs := slices.Sorted(slices.Values(optionsIn(t, "k8s.io/kubernetes/cmd/kube-scheduler/app")))
	if !slices.Equal(ours, theirs) {
		t.Errorf("kube-scheduler passes\n%q, and Options passes or leaves out\n%q", theirs, ours)
	}
}
