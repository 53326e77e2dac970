package arm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/internal/examplegang"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

func TestWarmupPodsStayOnTheNodeThatTheyName(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"node.yaml":   "{apiVersion: v1, kind: Node, metadata: {name: node-{{.Index}} } }",
		"pinned.yaml": "{metadata: {generateName: pod-}, spec: {nodeName: node-2}}",
		"config.yaml": `[{name: Pinned, workloads: [{name: Small}], workloadTemplate: [{opcode: createAny, count: 4, templatePath: node.yaml},
  {opcode: createPods, count: 8, podTemplatePath: pinned.yaml}, {opcode: createPods, count: 1, collectMetrics: true}]}]`,
	} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	w, err := workload.Load(filepath.Join(dir, "config.yaml"))
	check(err)
	objects, err := w.Objects()
	check(err)
	s, err := Environment{}.Standalone(t.Context(), Spec{})
	check(err)
	_, err = s.Populate(objects)
	check(err)
	nodes, err := s.State.Update()
	check(err)
	if len(nodes) != 4 {
		t.Errorf("createAny made %d nodes", len(nodes))
	}
	for _, node := range nodes {
		if name, pods := node.Node().Name, len(node.GetPods()); pods != map[string]int{"node-2": 8}[name] {
			t.Errorf("%s has %d pods", name, pods)
		}
	}
}

// The pod outranks the one on the node, so that DefaultPreemption tries evicting it.
func TestEveryCompiledPluginSignsHintsAndPostFiltersWithoutAScheduler(t *testing.T) {
	cfg, err := schedconfig.Decode(nil)
	if err != nil {
		t.Fatal(err)
	}
	pod := func(name string, priority int32) *v1.Pod {
		meta := metav1.ObjectMeta{Name: name, Namespace: "default", UID: "uid"}
		return &v1.Pod{ObjectMeta: meta, Spec: v1.PodSpec{Priority: &priority, Containers: []v1.Container{{Name: "main"}}}}
	}
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
	for _, name := range (Catalog{}).Plugins() {
		t.Run(name, func(t *testing.T) {
			if name == examplegang.Name {
				t.Skip("it needs the custom resource of its workload")
			}
			s, err := Environment{Config: cfg}.Standalone(t.Context(), Spec{Parts: []Part{{Plugin: name, Kind: Compiled, Native: name}}})
			if err != nil {
				t.Fatal(err)
			}
			bound, populateErr := s.Populate(&apiobjects.Set{Nodes: []*v1.Node{node}, WarmupPods: []*v1.Pod{pod("low", 0)}})
			nodes, err := s.State.Update()
			if err := errors.Join(populateErr, err); err != nil {
				t.Fatal(err)
			}
			c := s.Driver.Begin(t.Context(), pod("high", 10), nodes)
			defer c.End()
			_, signErr := c.SignPod()
			_, nodeErr := c.Hint(drive.NodeEvent(nil, node))
			_, podErr := c.Hint(drive.PodEvent(bound[0], nil))
			filterErr := c.Filter(nodes)
			nominated, postErr := c.PostFilter()
			if err := errors.Join(signErr, nodeErr, podErr, filterErr, postErr, s.Close()); err != nil || nominated != "" {
				t.Errorf("nominated %q: %v", nominated, err)
			}
		})
	}
}
