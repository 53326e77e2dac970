package testcase

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

// Overrides are what the cluster tier changes in a case.
//
// A hook is a createNodes operation for no nodes. All that it does is to call
// the function given to scheduler_perf's WithNodeUpdateFn, and wait for it.
type Overrides struct {
	// SchedulerConfigPath replaces the case's own, unless it is empty.
	SchedulerConfigPath string
	// HookFirst puts a hook before all operations.
	HookFirst bool
	// HookMeasured ends a [Case.Repeatable] workload with a hook in place of
	// its measured pods. Their namespace exists, and metrics are collected.
	HookMeasured bool
	// WithoutDefinitions leaves out the operations that create [Case.Definitions].
	WithoutDefinitions bool
}

// WriteConfig writes the workload and its files into dir, and returns the path
// to give RunBenchmarkPerfScheduling, from any working directory.
//
// The configuration has no threshold, and only the label "performance", which
// scheduler_perf's default filter asks for. Its own profiling is left out,
// since that would slow a timed sample and clash with a profiled one.
func (tc *Case) WriteConfig(dir string, o Overrides) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	place := func(f objectfile.File) string { return filepath.Join(dir, f.Digest()[:12]+"-"+filepath.Base(f.Path)) }
	for _, f := range tc.files.loaded {
		if err := os.WriteFile(place(f), []byte(f.Text), 0o644); err != nil {
			return "", err
		}
	}
	c := tc.standalone(place)
	if err := tc.replaceDumped(&c, dir, place); err != nil {
		return "", err
	}
	if err := tc.leaveOut(&c, o); err != nil {
		return "", err
	}
	if o.HookFirst {
		tc.hookFirst(&c)
	}
	if o.SchedulerConfigPath != "" {
		if c.SchedulerConfigPath.Value, err = filepath.Abs(o.SchedulerConfigPath); err != nil {
			return "", err
		}
	}
	return writeCase(dir, c)
}

// WriteHooks is [Case.WriteConfig] for a cluster tier that creates all objects itself. The
// case has only the two hooks of [Overrides]. dir exists, and both paths are absolute.
func WriteHooks(dir, schedulerConfigPath string) (string, error) {
	return writeCase(dir, testCase{
		Name:                text{Value: "Imported"},
		Labels:              []string{performanceLabel},
		SchedulerConfigPath: text{Value: schedulerConfigPath},
		WorkloadTemplate:    append([]op{hook}, measuredHook("schedbench-measured")...),
		Workloads:           []variant{{Name: text{Value: "Cluster"}}},
	})
}

const performanceLabel = "performance"

func writeCase(dir string, c testCase) (string, error) {
	path := filepath.Join(dir, "performance-config.yaml")
	return path, os.WriteFile(path, encode(c), 0o644)
}

// measuredHook makes a namespace, and collects its metrics around a hook.
func measuredHook(namespace string) []op {
	return []op{
		{opFields: opFields{Opcode: createPods, Namespace: namespace}},
		{opFields: opFields{Opcode: startCollectingMetrics, Name: namespace, Namespaces: []string{namespace}}},
		hook,
		{opFields: opFields{Opcode: stopCollectingMetrics}},
	}
}

var hook = op{opFields: opFields{Opcode: createNodes}}

func (tc *Case) hookFirst(c *testCase) {
	// Default namespaces are named by their operation's index, which is about to change.
	for _, s := range tc.steps {
		if s.source < len(c.WorkloadTemplate) {
			if o := &c.WorkloadTemplate[s.source]; o.Opcode == createPods || o.Opcode == churn {
				o.Namespace = cmp.Or(o.Namespace, s.namespace)
			}
		}
	}
	c.WorkloadTemplate = slices.Insert(c.WorkloadTemplate, 0, hook)
}

// leaveOut takes from c the operations that the cluster tier does itself, and the
// parameters that only those use: scheduler_perf refuses one that no operation uses.
func (tc *Case) leaveOut(c *testCase, o Overrides) error {
	kept := len(c.WorkloadTemplate)
	if o.HookMeasured {
		steps := tc.untilMeasured()
		measured := steps[len(steps)-1]
		kept = measured.source
		c.WorkloadTemplate = append(c.WorkloadTemplate[:kept], measuredHook(measured.namespace)...)
	}
	b := binder{tc.variant(), map[string]bool{}}
	for i := range kept {
		if o.WithoutDefinitions && tc.defines(i) {
			// Something has to stay: default namespaces are named by their operation's index.
			c.WorkloadTemplate[i].opFields = opFields{Opcode: sleep}
		} else if _, err := tc.unroll(b, &tc.spec.WorkloadTemplate[i]); err != nil {
			return err
		}
	}
	c.Workloads[0].Params = maps.Clone(b.Params)
	maps.DeleteFunc(c.Workloads[0].Params, func(name string, _ yamlfile.Node) bool { return !b.used[name] })
	return nil
}

// Content is all that the case runs, with the given scheduler configuration, which may be zero, in place of its own.
// It does not depend on where the files are or how they are encoded, nor on other cases in the configuration.
func (tc *Case) Content(schedulerConfig objectfile.File) []byte {
	c := tc.standalone(objectfile.File.Digest)
	c.SchedulerConfigPath = text{}
	if schedulerConfig.Text != "" {
		c.SchedulerConfigPath.Value = schedulerConfig.Digest()
	}
	return encode(c)
}

// standalone returns the case to run, in which place names each file.
func (tc *Case) standalone(place func(objectfile.File) string) testCase {
	rename := func(path text) text {
		if f, used := tc.files.loaded[path.Value]; used {
			return text{Value: place(f)}
		}
		return text{}
	}
	c := tc.spec
	c.Labels = []string{performanceLabel}
	c.FeatureGates = tc.gates()
	c.Workloads = []variant{{Name: tc.variant().Name, Params: tc.variant().Params}}
	c.SchedulerConfigPath = rename(c.SchedulerConfigPath)
	c.DefaultPodTemplatePath = rename(c.DefaultPodTemplatePath)
	c.WorkloadTemplate = nil
	for _, o := range tc.spec.WorkloadTemplate {
		if o.Opcode == startCollectingProfile || o.Opcode == stopCollectingProfile {
			// Something has to stay: default namespaces are named by their operation's index.
			o.opFields = opFields{Opcode: sleep}
		}
		c.WorkloadTemplate = append(c.WorkloadTemplate, o.withPaths(rename))
	}
	return c
}

// encode writes a configuration as JSON, which is YAML with no word open to two readings.
func encode(c testCase) []byte {
	config, err := json.MarshalIndent([]testCase{c}, "", "  ")
	if err != nil {
		panic(err) // The case holds only text, booleans and finite numbers.
	}
	return append(config, '\n')
}
