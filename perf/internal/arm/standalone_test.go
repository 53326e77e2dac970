package arm

import (
	"errors"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// The pod outranks the one on the node, so that DefaultPreemption tries evicting it.
func TestEveryCompiledPluginSignsHintsAndPostFiltersWithoutAScheduler(t *testing.T) {
	cfg, err := DecodeConfig(nil)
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
			s, err := Environment{Config: cfg}.Standalone(t.Context(), Spec{Parts: []Part{{Plugin: name, Kind: Compiled, Native: name}}})
			if err != nil {
				t.Fatal(err)
			}
			bound, populateErr := s.Populate(&workload.Objects{Nodes: []*v1.Node{node}, WarmupPods: []*v1.Pod{pod("low", 0)}})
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
