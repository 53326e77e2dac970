package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/schedbench/schedbench/internal/yamlfile"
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
	// HookMeasured ends a [Workload.Repeatable] workload with a hook in place of
	// its measured pods. Their namespace exists, and metrics are collected.
	HookMeasured bool
}

// WriteConfig writes the workload and its files into dir, and returns the path
// to give RunBenchmarkPerfScheduling, from any working directory.
//
// The configuration has no threshold, and only the label "performance", which
// scheduler_perf's default filter asks for. Its own profiling is left out,
// since that would slow a timed sample and clash with a profiled one.
func (w *Workload) WriteConfig(dir string, o Overrides) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	place := func(f file) string { return filepath.Join(dir, f.digest()[:12]+"-"+filepath.Base(f.path)) }
	for _, f := range w.files.loaded {
		if err := os.WriteFile(place(f), []byte(f.text), 0o644); err != nil {
			return "", err
		}
	}
	c := w.standalone(place)
	if err := w.replaceDumped(&c, dir, place); err != nil {
		return "", err
	}
	if o.HookMeasured {
		if err := w.hookMeasured(&c); err != nil {
			return "", err
		}
	}
	if o.HookFirst {
		w.hookFirst(&c)
	}
	if o.SchedulerConfigPath != "" {
		if c.SchedulerConfigPath.Value, err = filepath.Abs(o.SchedulerConfigPath); err != nil {
			return "", err
		}
	}
	path := filepath.Join(dir, "performance-config.yaml")
	return path, os.WriteFile(path, encode(c), 0o644)
}

var hook = op{opFields: opFields{Opcode: createNodes}}

func (w *Workload) hookFirst(c *testCase) {
	// Default namespaces are named by their operation's index, which is about to change.
	for _, s := range w.steps {
		if s.source < len(c.WorkloadTemplate) {
			if o := &c.WorkloadTemplate[s.source]; o.Opcode == createPods || o.Opcode == churn {
				o.Namespace = cmp.Or(o.Namespace, s.namespace)
			}
		}
	}
	c.WorkloadTemplate = slices.Insert(c.WorkloadTemplate, 0, hook)
}

func (w *Workload) hookMeasured(c *testCase) error {
	steps := w.untilMeasured()
	measured := steps[len(steps)-1]
	c.WorkloadTemplate = append(c.WorkloadTemplate[:measured.source],
		op{opFields: opFields{Opcode: createPods, Namespace: measured.namespace}},
		op{opFields: opFields{Opcode: startCollectingMetrics, Name: measured.namespace, Namespaces: []string{measured.namespace}}},
		hook,
		op{opFields: opFields{Opcode: stopCollectingMetrics}})
	// scheduler_perf refuses a parameter that no operation uses.
	b := binder{w.variant(), map[string]bool{}}
	for i := range measured.source {
		if _, err := w.unroll(b, &w.spec.WorkloadTemplate[i]); err != nil {
			return err
		}
	}
	c.Workloads[0].Params = maps.Clone(b.Params)
	maps.DeleteFunc(c.Workloads[0].Params, func(name string, _ yamlfile.Node) bool { return !b.used[name] })
	return nil
}

// Digest is the SHA-256, in hex, of what the workload runs: its case at its
// size, every file that this uses, and the choice of a [Scheduler]. It does not depend on where the files
// are or how they are encoded, nor on other cases in the configuration.
func (w *Workload) Digest() string {
	content := encode(w.standalone(file.digest))
	if w.imported != nil {
		content = fmt.Appendf(content, "%x %v", w.imported.source.digest, w.imported.size)
	}
	if w.scheduler.Name != "" {
		content = fmt.Appendf(content, " scheduler %q", w.scheduler.Name)
	}
	if w.profiles.extenders.Remote {
		content = append(content, " with remote extenders"...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func (f file) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(f.text))) }

// standalone returns the case to run, in which place names each file.
func (w *Workload) standalone(place func(file) string) testCase {
	rename := func(path text) text {
		if f, used := w.files.loaded[path.Value]; used {
			return text{Value: place(f)}
		}
		return text{}
	}
	c := w.spec
	c.Labels = []string{"performance"}
	c.FeatureGates = w.gates()
	c.Workloads = []variant{{Name: w.variant().Name, Params: w.variant().Params}}
	c.SchedulerConfigPath = rename(c.SchedulerConfigPath)
	c.DefaultPodTemplatePath = rename(c.DefaultPodTemplatePath)
	c.WorkloadTemplate = nil
	for _, o := range w.spec.WorkloadTemplate {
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
