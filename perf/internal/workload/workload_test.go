package workload

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/component-base/featuregate"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/testcase"
	"github.com/schedbench/schedbench/workloads"
)

const shop = "testdata/shop/performance-config.yaml"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, ref string, size apiobjects.Size) *Workload {
	t.Helper()
	w, err := Load(ref)
	check(t, err)
	w, err = w.Resized(size)
	check(t, err)
	return w
}

// copyShop copies the sample into dir, passing each file through edit.
func copyShop(t *testing.T, dir string, edit func(name, text string) string) {
	t.Helper()
	source := os.DirFS(filepath.Dir(shop))
	check(t, os.MkdirAll(filepath.Join(dir, "templates"), 0o755))
	check(t, fs.WalkDir(source, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, name)
		check(t, err)
		return os.WriteFile(filepath.Join(dir, name), []byte(edit(name, string(content))), 0o444)
	}))
}

// writeCase writes a configuration of one case, whose operations start on line 3.
func writeCase(t *testing.T, params string, ops ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	config := "- name: A\n  workloadTemplate:\n  - {opcode: " + strings.Join(ops, "}\n  - {opcode: ") + "}\n  workloads: [{name: B, params: {" + params + "}}]\n"
	check(t, os.WriteFile(path, []byte(config), 0o644))
	return path
}

func TestBuiltIns(t *testing.T) {
	files, err := fs.Glob(workloads.Files, "*.yaml")
	check(t, err)
	if len(files) != len(Names()) {
		t.Errorf("Names lists %q, but the files are %q", Names(), files)
	}
	for _, name := range Names() {
		w := load(t, name, apiobjects.Size{})
		if !w.BuiltIn() || w.Name() != name || w.Ref() != name || !strings.HasSuffix(Summary(name), ".") || (w.SchedulerConfig() != nil) != (name == "batching" || name == "gangs") {
			t.Errorf("%s: built in %t, name %q, ref %q, summary %q", name, w.BuiltIn(), w.Name(), w.Ref(), Summary(name))
		}
		namespace := "measured"
		if name == "podaffinity" { // scheduler_perf numbers the namespaces that it makes from a template.
			namespace = "measured-0"
		}
		if diff := cmp.Diff([]testcase.Phase{{Namespaces: []string{namespace}, Pods: 1000}}, w.Case().Phases()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		want := apiobjects.Size{Nodes: 7, WarmupPods: 8, Pods: 9}
		if got := load(t, name, want).Size(); got != want {
			t.Errorf("%s: resized to %+v, want %+v", name, got, want)
		}
		if needs := w.Needs(); needs.APIServer != "" || (needs.Scheduler != "") != (name == "preemption" || name == "unschedulable") {
			t.Errorf("%s needs %+v", name, needs)
		}
	}
}

func TestUsersCase(t *testing.T) {
	w := load(t, shop+":Shop/Large pods", apiobjects.Size{})
	if w.BuiltIn() || w.Name() != "Shop_Large_pods" || w.Size() != (apiobjects.Size{Nodes: 12, WarmupPods: 6, Pods: 10}) || w.Needs() != (apiobjects.Needs{}) {
		t.Errorf("name %q, size %+v, needs %+v", w.Name(), w.Size(), w.Needs())
	}
	if !strings.Contains(string(w.SchedulerConfig()), "percentageOfNodesToScore: 100") {
		t.Errorf("the scheduler configuration is %q", w.SchedulerConfig())
	}
	small := load(t, shop+":Shop/Small", apiobjects.Size{})
	if on, set := small.FeatureGates()["SchedulerAsyncAPICalls"]; on || !set || !w.FeatureGates()["SchedulerAsyncAPICalls"] {
		t.Errorf("the gates are %v and %v", w.FeatureGates(), small.FeatureGates())
	}
	// The two pod sets count as two operations.
	if diff := cmp.Diff([]testcase.Phase{{Namespaces: []string{"namespace-5"}, Pods: 10}}, w.Case().Phases()); diff != "" {
		t.Error(diff)
	}
	t.Chdir(t.TempDir())
	if again := load(t, w.Ref(), apiobjects.Size{}); again.Ref() != w.Ref() || again.Digest() != w.Digest() {
		t.Errorf("%s loads as %s", w.Ref(), again.Ref())
	}
}

func TestDigest(t *testing.T) {
	const choice = "/performance-config.yaml:Shop/Small"
	original := load(t, filepath.Dir(shop)+choice, apiobjects.Size{})
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	replace := func(old, new string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, old, new) }
	}
	for name, test := range map[string]struct {
		edit func(string) string
		same bool
	}{
		"byte-order mark":  {func(s string) string { return "\uFEFF" + s }, true},
		"CRLF":             {replace("\n", "\r\n"), true},
		"UTF-16":           {func(s string) string { wide, _ := utf16.NewEncoder().String(s); return wide }, true},
		"comments":         {replace("  workloads:\n", "  workloads: # sizes\n\n  # more\n"), true},
		"anchors":          {replace("count: 2\n    namespaceTemplatePath", "count: &teams 2\n    namespaceTemplatePath"), true},
		"case of keys":     {replace("countParam", "CountParam"), true},
		"another case":     {replace("count: 5", "count: 6"), true},
		"a parameter":      {replace("tier: web", "tier: api"), false},
		"a template":       {replace("32Gi", "16Gi"), false},
		"scheduler config": {replace("ToScore: 100", "ToScore: 50"), false},
		"a gate":           {replace("Calls: false", "Calls: true"), false},
	} {
		dir := filepath.Join(t.TempDir(), "a b:c")
		copyShop(t, dir, func(_, text string) string { return test.edit(text) })
		if same := load(t, dir+choice, apiobjects.Size{}).Digest() == original.Digest(); same != test.same {
			t.Errorf("%s: same digest: %t, want %t", name, same, test.same)
		}
	}
	if load(t, original.Ref(), apiobjects.Size{Nodes: 13}).Digest() == original.Digest() {
		t.Error("another size has the same digest")
	}
}

func TestMeaningIgnoresTheWording(t *testing.T) {
	const choice = "/performance-config.yaml:Shop/Small"
	meaning := func(edit func(name, text string) string, size apiobjects.Size) string {
		dir := filepath.Join(t.TempDir(), "shop")
		copyShop(t, dir, edit)
		hash, err := load(t, dir+choice, size).Meaning()
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	replace := func(old, new string) func(_, text string) string {
		return func(_, text string) string { return strings.ReplaceAll(text, old, new) }
	}
	original := meaning(replace("", ""), apiobjects.Size{})
	for name, test := range map[string]struct {
		edit func(name, text string) string
		same bool
	}{
		"a comment in every file": {func(_, text string) string { return "# Reviewed.\n\n" + text + "\n# The end.\n" }, true},
		"quotes":                  {replace("32Gi", `"32Gi"`), true},
		"other template code":     {replace("{{.Index}}", "{{/* its number */}}{{AddInt .Index 0}}"), true},
		"one object of many":      {replace("32Gi", "{{if eq .Index 3}}16Gi{{else}}32Gi{{end}}"), false},
		"a parameter":             {replace("tier: web", "tier: api"), false},
		"scheduler config":        {replace("ToScore: 100", "ToScore: 50"), false},
		"a gate":                  {replace("Calls: false", "Calls: true"), false},
	} {
		if same := meaning(test.edit, apiobjects.Size{}) == original; same != test.same {
			t.Errorf("%s: same meaning: %t, want %t", name, same, test.same)
		}
	}
	if meaning(replace("", ""), apiobjects.Size{Nodes: 13}) == original {
		t.Error("another size has the same meaning")
	}
}

func TestPathsMayStartAboveTheConfiguration(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "config")
	copyShop(t, dir, func(_, text string) string { return strings.ReplaceAll(text, "Path: ", "Path: config/") })
	if size := load(t, dir+"/performance-config.yaml:Shop/Small", apiobjects.Size{}).Size(); size.Nodes != 12 {
		t.Errorf("the size is %+v", size)
	}
}

func TestWriteConfig(t *testing.T) {
	source := t.TempDir()
	copyShop(t, source, func(_, text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") })
	w := load(t, source+"/performance-config.yaml:Shop/Small", apiobjects.Size{Nodes: 4})
	scheduler := filepath.Join(t.TempDir(), "arm.yaml")
	armConfig := strings.Replace(string(w.SchedulerConfig()), "100", "30", 1)
	check(t, os.WriteFile(scheduler, []byte(armConfig), 0o644))
	check(t, os.RemoveAll(source))

	dir := t.TempDir()
	path, err := w.Case().WriteConfig(dir, testcase.Overrides{SchedulerConfigPath: scheduler})
	check(t, err)
	written := load(t, path, apiobjects.Size{})
	gates := map[featuregate.Feature]bool{"SchedulerAsyncAPICalls": false}
	if diff := cmp.Diff(gates, written.FeatureGates()) + cmp.Diff(w.Case().Phases(), written.Case().Phases()) + cmp.Diff(armConfig, string(written.SchedulerConfig())); diff != "" {
		t.Error(diff)
	}
	if written.Size() != (apiobjects.Size{Nodes: 4, WarmupPods: 6, Pods: 10}) || len(w.FeatureGates()) != 1 {
		t.Errorf("the size is %+v, and the original's gates are %v", written.Size(), w.FeatureGates())
	}
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	check(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(t, err)
		unwanted := []string{"\r", "\uFEFF", "threshold", "short", "Profile"}
		if i := slices.IndexFunc(unwanted, func(s string) bool { return strings.Contains(string(content), s) }); i >= 0 {
			t.Errorf("%s holds %q", file, unwanted[i])
		}
	}
}

func TestPhases(t *testing.T) {
	const (
		start   = "startCollectingMetrics, namespaces: [a]"
		stop    = "stopCollectingMetrics"
		waited  = "createPods, count: 3, namespace: a"
		pending = "createPods, count: 4, namespace: a, skipWaitToCompletion: true"
	)
	for name, test := range map[string]struct {
		ops  []string
		pods []int
	}{
		"two phases":       {[]string{"createPods, count: 2, collectMetrics: true", start, waited, stop}, []int{2, 3}},
		"other namespace":  {[]string{start, waited, "createPods, count: 9", stop}, []int{3}},
		"barrier":          {[]string{start, waited, pending, "barrier", stop}, []int{7}},
		"no barrier":       {[]string{start, pending, stop}, []int{0}},
		"only attempted":   {[]string{start, pending, "barrier, stageRequirement: Attempted", stop}, []int{0}},
		"created earlier":  {[]string{pending, start, "barrier", stop}, []int{0}},
		"shared namespace": {[]string{waited, waited + ", collectMetrics: true"}, []int{0}},
		"selector":         {[]string{start + ", labelSelector: {b: c}", waited, stop}, []int{0}},
		"steady state":     {[]string{waited + ", collectMetrics: true, steadyState: true, duration: 1s"}, []int{0}},
	} {
		var got []int
		for _, phase := range load(t, writeCase(t, "", test.ops...), apiobjects.Size{}).Case().Phases() {
			got = append(got, phase.Pods)
		}
		if !slices.Equal(got, test.pods) {
			t.Errorf("%s: the phases have %v pods, want %v", name, got, test.pods)
		}
	}
}

func TestResized(t *testing.T) {
	const measure = "createPods, countParam: $pods, collectMetrics: true"
	for name, test := range map[string]struct {
		params    string
		ops       []string
		ask, want apiobjects.Size
		refusal   string
	}{
		"literal":        {"pods: 5", []string{"createNodes, count: 2", measure}, apiobjects.Size{Nodes: 9}, apiobjects.Size{Nodes: 9, WarmupPods: 0, Pods: 5}, ""},
		"one has a size": {"pods: 5", []string{"createNodes, count: 0", "createNodes, count: 2", measure}, apiobjects.Size{Nodes: 9}, apiobjects.Size{Nodes: 9, WarmupPods: 0, Pods: 5}, ""},
		"pods follow":    {"pods: 5", []string{"createNodes, countParam: $pods", measure}, apiobjects.Size{Nodes: 9}, apiobjects.Size{Nodes: 9, WarmupPods: 0, Pods: 9}, ""},
		"no change":      {"pods: 5", []string{"createNodes, count: 1", "createNodes, count: 2", measure}, apiobjects.Size{Nodes: 3, WarmupPods: 0, Pods: 6}, apiobjects.Size{Nodes: 3, WarmupPods: 0, Pods: 6}, ""},
		"conflict":       {"pods: 5", []string{"createNodes, countParam: $pods", measure}, apiobjects.Size{Nodes: 9, WarmupPods: 0, Pods: 5}, apiobjects.Size{}, "config.yaml:5: cannot give A/B 5 measured pods: one parameter sets both"},
		"two kinds":      {"pods: 5", []string{"createNodes, count: 1", "createNodes, count: 2", measure}, apiobjects.Size{Nodes: 9}, apiobjects.Size{}, "9 nodes: they come from 2 operations"},
		"no warm-up":     {"pods: 5", []string{measure}, apiobjects.Size{WarmupPods: 9}, apiobjects.Size{}, "9 warm-up pods: no operation fixes"},
		"product":        {"pods: 5", []string{measure + ", countMultiplierParam: $pods"}, apiobjects.Size{Pods: 9}, apiobjects.Size{}, "the product of two counts"},
		"negative":       {"pods: 5", []string{measure}, apiobjects.Size{Pods: -1}, apiobjects.Size{}, "must be from 1 to 1000000, but is -1"},
	} {
		w := load(t, writeCase(t, test.params, test.ops...), apiobjects.Size{})
		before := w.Digest()
		resized, err := w.Resized(test.ask)
		switch {
		case test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal)):
			t.Errorf("%s: got the error %v, want %q", name, err, test.refusal)
		case test.refusal == "" && (err != nil || resized.Size() != test.want):
			t.Errorf("%s: not resized to %+v: %v", name, test.want, err)
		case w.Digest() != before:
			t.Errorf("%s: the original changed", name)
		}
	}
}

func TestNeeds(t *testing.T) {
	const nodes, measure = "createNodes, count: 1", "createPods, count: 1, collectMetrics: true"
	for want, ops := range map[string][]string{
		"":                           {nodes + ", nodeAllocatableStrategy: {migratedPlugins: [a]}", "sleep, duration: 1s", measure, "deletePods"},
		"config.yaml:4 deletes pods": {nodes, "deletePods", measure},
		"leaves pods waiting":        {nodes, "createPods, count: 1, skipWaitToCompletion: true", measure},
		"adds nodes after":           {nodes, measure, nodes, measure},
		"several measured phases":    {nodes, measure, "deletePods", measure},
		"adds pods that measured pods wait for": {
			nodes, "startCollectingMetrics, namespaces: [a]", "createPods, count: 1, namespace: a, skipWaitToCompletion: true",
			"barrier, stageRequirement: Attempted", "createPods, count: 1, namespace: b", "barrier", "stopCollectingMetrics",
		},
		"need not bind":       {nodes, "startCollectingMetrics, namespaces: [a]", "createPods, count: 1, namespace: a, skipWaitToCompletion: true", "stopCollectingMetrics"},
		"no nodes":            {measure},
		"no pods are created": {nodes, "startCollectingMetrics, namespaces: [a]", "stopCollectingMetrics"},
	} {
		if got := load(t, writeCase(t, "", ops...), apiobjects.Size{}).Needs().BeyondPlugin(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
