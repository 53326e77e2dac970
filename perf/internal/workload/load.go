package workload

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/selection"
	"github.com/schedbench/schedbench/perf/internal/testcase"
	"github.com/schedbench/schedbench/workloads"
)

// Names lists the built-in workloads.
func Names() []string {
	return []string{
		"basic", "cordoned", "images", "tight", "affinity", "tainted", "topology", "podaffinity", "volumes", "priorities",
		"mixed", "realistic", "churn", "preemption", "spread", "unschedulable", "batching", "gangs",
	}
}

// Summary describes a built-in workload in one sentence. It is "" for any other name.
func Summary(name string) string {
	text, _ := fs.ReadFile(workloads.Files, name+".yaml")
	first, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimPrefix(first, "# ")
}

// Load reads and checks a workload: one of [Names], an imported cluster's
// folder, or FILE[:CASE[/WORKLOAD]] for a scheduler_perf configuration. What
// follows the colon can be left out as far as the file leaves no choice.
func Load(ref string) (*Workload, error) {
	if slices.Contains(Names(), ref) {
		c, err := testcase.LoadBuiltIn(ref + ".yaml")
		if err != nil {
			return nil, err
		}
		return Workload{name: ref, ref: ref, builtIn: true}.fromCase(c)
	}
	path, choice, err := splitRef(ref)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && choice == "" {
		cluster, err := selection.Open(path)
		if err != nil {
			return nil, err
		}
		return Workload{name: safeName(filepath.Base(absolute)), ref: absolute, source: importedSource{cluster}}.withProfiles()
	}
	c, err := testcase.Load(path, choice)
	if err != nil {
		return nil, err
	}
	return Workload{name: safeName(c.Title()), ref: absolute + ":" + c.Title()}.fromCase(c)
}

// fromCase returns the workload with a test case as its source, under that one's own scheduler configuration.
func (w Workload) fromCase(c *testcase.Case) (_ *Workload, err error) {
	w.source = caseSource{c}
	if file := c.SchedulerConfig(); file.Path != "" {
		if w.config, err = schedconfig.Find(file); err != nil {
			return nil, err
		}
	}
	return w.withProfiles()
}

var unsafeInName = regexp.MustCompile(`[^\pL\pM\pN_.+-]+`)

// safeName makes text fit to be a part of a benchmark's name.
func safeName(text string) string { return unsafeInName.ReplaceAllString(text, "_") }

// splitRef finds the file in ref. Both it and the names after it may hold colons.
func splitRef(ref string) (path, choice string, err error) {
	for end := len(ref); end > 0; end = strings.LastIndexByte(ref[:end], ':') {
		path = ref[:end]
		if _, err := os.Stat(path); err == nil {
			return path, strings.TrimPrefix(ref[end:], ":"), nil
		}
	}
	if !strings.ContainsAny(path, `./`) {
		return "", "", fmt.Errorf("%w (or give the path of a scheduler_perf configuration)", yamlfile.Unknown("workload", ref, Names()))
	}
	return path, "", nil // Reading it says what is wrong.
}
