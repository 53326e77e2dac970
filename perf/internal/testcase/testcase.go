// Package testcase reads a test case of scheduler_perf, and knows what it would do.
//
// [Load] reads the configuration with all its templates and checks them, so that nothing
// fails later for want of a file. [Case.Resized] sets the size. The cluster tier then runs what
// [Case.WriteConfig] writes and measures the [Case.Phases]; the other tiers take its [Case.Objects].
//
// scheduler_perf does not export its configuration types or its template
// functions, so this package restates them. Tests hold it to Kubernetes' own configurations.
package testcase

import (
	"fmt"
	"strings"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

// Case is one workload of one test case. It never changes, and is safe for concurrent use.
type Case struct {
	// spec has exactly one workload.
	spec  testCase
	files *files

	steps  []step
	phases []Phase
}

// LoadBuiltIn reads a configuration of package workloads.
func LoadBuiltIn(path string) (*Case, error) { return load(builtInFiles(), path, "") }

// Load reads a configuration. choice is "CASE/WORKLOAD", of which the end or all can be left out as far as the file leaves no choice.
func Load(path, choice string) (*Case, error) { return load(filesBeside(path), path, choice) }

func load(files *files, path, choice string) (*Case, error) {
	content, err := files.read(path)
	if err != nil && isDump(path) {
		return nil, errDump(path)
	}
	if err != nil {
		return nil, err
	}
	cases, err := parseConfig(path, content)
	if err != nil {
		return nil, err
	}
	tc := &Case{files: files}
	if tc.spec, err = choose(path, cases, choice); err != nil {
		return nil, err
	}
	if err := checkGates(tc.gates()); err != nil {
		return nil, err
	}
	if tc.spec.SchedulerConfigPath.Value != "" {
		if _, err := files.load(tc.spec.SchedulerConfigPath); err != nil {
			return nil, err
		}
	}
	if err := tc.resolve(); err != nil {
		return nil, err
	}
	return tc, nil
}

// choose returns the case that choice names, with only the chosen workload.
func choose(path string, cases []testCase, choice string) (testCase, error) {
	var all, titles []string
	var matches []testCase
	for _, c := range cases {
		for _, v := range c.Workloads {
			one := c
			title := c.Name.Value + "/" + v.Name.Value
			one.Workloads = []variant{v}
			if title == choice {
				return one, nil
			}
			all = append(all, title)
			if choice == "" || choice == c.Name.Value {
				titles = append(titles, title)
				matches = append(matches, one)
			}
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return testCase{}, fmt.Errorf("%s: there are %d workloads to choose from; name one, as in %s:%s\n  %s",
			path, len(titles), path, titles[0], strings.Join(titles, "\n  "))
	}
	if nearest := yamlfile.Nearest(choice, all); nearest != "" {
		return testCase{}, fmt.Errorf("%s: unknown workload %q; did you mean %q?", path, choice, nearest)
	}
	return testCase{}, fmt.Errorf("%s: unknown workload %q; the choices are\n  %s", path, choice, strings.Join(all, "\n  "))
}

// Title is "CASE/WORKLOAD".
func (tc *Case) Title() string { return tc.spec.Name.Value + "/" + tc.variant().Name.Value }

func (tc *Case) variant() *variant { return &tc.spec.Workloads[0] }

// SchedulerConfig is the file that the case names as its scheduler's configuration, or zero.
func (tc *Case) SchedulerConfig() objectfile.File {
	return tc.files.loaded[tc.spec.SchedulerConfigPath.Value]
}
