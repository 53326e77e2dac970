package testcase

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"regexp"

	"k8s.io/component-base/featuregate"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

type (
	text         = yamlfile.At[string]
	number       = yamlfile.At[int]
	featureGates = map[featuregate.Feature]yamlfile.At[bool]
)

// testCase is an item of a scheduler_perf configuration. Fields with a yaml
// tag are accepted, and not passed on.
type testCase struct {
	Name                   text           `json:"name"`
	FeatureGates           featureGates   `json:"featureGates,omitempty"`
	MetricsCollectorConfig *metricsConfig `json:"metricsCollectorConfig,omitempty"`
	WorkloadTemplate       []op           `json:"workloadTemplate"`
	Workloads              []variant      `json:"workloads"`
	SchedulerConfigPath    text           `json:"schedulerConfigPath,omitzero"`
	DefaultPodTemplatePath text           `json:"defaultPodTemplatePath,omitzero"`
	Labels                 []string       `json:"labels,omitempty"`

	DefaultThresholdMetricSelector *thresholdSelector `yaml:"defaultThresholdMetricSelector" json:"-"`
}

// variant is what scheduler_perf calls a workload: values for a case's parameters.
type variant struct {
	Name         text         `json:"name"`
	Params       params       `json:"params,omitempty"`
	FeatureGates featureGates `json:"featureGates,omitempty"`

	Labels                  []string           `yaml:"labels" json:"-"`
	Threshold               yamlfile.Node      `yaml:"threshold" json:"-"`
	ThresholdMetricSelector *thresholdSelector `yaml:"thresholdMetricSelector" json:"-"`
}

type metricsConfig struct {
	Metrics map[string][]struct {
		Label  string   `json:"label"`
		Values []string `json:"values"`
	} `json:"metrics"`
}

type thresholdSelector struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	DataBucket  string            `json:"dataBucket"`
	ExpectLower bool              `json:"expectLower"`
}

// dumpStart matches the start of what kubectl writes for nodes and pods.
var dumpStart = regexp.MustCompile(`^[\s\S]{0,200}\b(items"?:|kind"?: "?(Node|Pod)\b)`)

// isDump reports whether a file of any size starts like a cluster's dump.
func isDump(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	return dumpStart.MatchReader(bufio.NewReader(io.LimitReader(f, 1<<10)))
}

func errDump(path string) error {
	return fmt.Errorf("%s: this is not a scheduler_perf configuration, but looks like a cluster's objects; run `schedbench import %[1]s --out DIR`, and give that folder", path)
}

// parseConfig decodes every case of a file. Like scheduler_perf, it ignores the case of keys.
func parseConfig(path string, content []byte) ([]testCase, error) {
	root, err := yamlfile.Parse(path, content)
	if len(root.Items()) == 0 && dumpStart.Match(content) {
		return nil, errDump(path)
	} else if err != nil {
		return nil, err
	}
	if len(root.Items()) == 0 {
		return nil, root.Errorf("this is not a scheduler_perf configuration, which is a list of test cases, each with a name, a workloadTemplate and workloads")
	}
	for _, key := range []string{"template", "desc"} {
		if first := root.Items()[0]; first.Get(key).Given() && !first.Get("workloadTemplate").Given() {
			return nil, first.Errorf("this is scheduler_perf's older format, of Kubernetes 1.19 and before; rewrite each case with a name, " +
				"a workloadTemplate of createNodes and createPods operations (the last with \"collectMetrics: true\"), and its params under workloads")
		}
	}
	var items []yamlfile.At[testCase]
	if err := root.IgnoringCase().Decode(&items); err != nil {
		return nil, err
	}
	cases := make([]testCase, len(items))
	caseLines := map[string]int{}
	for i, item := range items {
		c := item.Value
		if err := claimName("test case", c.Name, item.Pos, caseLines); err != nil {
			return nil, err
		}
		if len(c.WorkloadTemplate) == 0 {
			return nil, item.Errorf("the test case %s has no workloadTemplate; give it a list of operations", c.Name.Value)
		}
		if len(c.Workloads) == 0 {
			return nil, item.Errorf("the test case %s has no workloads; give it one, with a name and params", c.Name.Value)
		}
		workloadLines := map[string]int{}
		for _, v := range c.Workloads {
			if err := claimName("workload", v.Name, item.Pos, workloadLines); err != nil {
				return nil, err
			}
		}
		cases[i] = c
	}
	return cases, nil
}

func claimName(kind string, name text, casePos yamlfile.Pos, lines map[string]int) error {
	if name.Value == "" {
		return casePos.Errorf("a %s here has no name; give it one", kind)
	}
	if line, taken := lines[name.Value]; taken {
		return name.Errorf("the %s on line %d is also named %q; rename one", kind, line, name.Value)
	}
	lines[name.Value] = name.Line
	return nil
}
