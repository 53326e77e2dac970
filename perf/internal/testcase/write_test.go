package testcase

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

const withParameters = `
- name: Case
  workloadTemplate:
  - {opcode: createNodes, countParam: $nodes}
  - {opcode: createPods, count: 1}
  - {opcode: createPods, countParam: $pods, collectMetrics: true}
  - {opcode: sleep, duration: 1s}
  workloads: [{name: Small, params: {nodes: 2, pods: 3}}]
`

// loadWritten loads a configuration that was just written, and lists its operations with their namespaces.
func loadWritten(t *testing.T, path string, err error) (tc *Case, operations string) {
	t.Helper()
	if err == nil {
		tc, err = Load(path, "")
	}
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, s := range tc.steps {
		all = append(all, strings.TrimSuffix(string(s.Opcode)+"/"+s.namespace, "/"))
	}
	return tc, strings.Join(all, " ")
}

func TestHooksKeepNamespacesAndDropUnusedParameters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	original, _ := loadWritten(t, path, os.WriteFile(path, []byte(withParameters), 0o644))
	for measured, want := range map[bool]string{
		false: "createNodes createNodes createPods/namespace-1 createPods/namespace-2 sleep",
		true:  "createNodes createNodes createPods/namespace-1 createPods/namespace-2 startCollectingMetrics createNodes stopCollectingMetrics",
	} {
		path, err := original.WriteConfig(t.TempDir(), Overrides{HookFirst: true, HookMeasured: measured})
		written, got := loadWritten(t, path, err)
		if diff := cmp.Diff(want, got); diff != "" || written.Size().Nodes != 2 || (written.Size().Pods == 0) != measured {
			t.Errorf("the size is %+v\n%s", written.Size(), diff)
		}
	}
}

func TestACaseOfOnlyHooksCreatesNothing(t *testing.T) {
	path, err := WriteHooks(t.TempDir(), "")
	written, got := loadWritten(t, path, err)
	const want = "createNodes createPods/schedbench-measured startCollectingMetrics createNodes stopCollectingMetrics"
	if got != want || written.Size() != (apiobjects.Size{}) {
		t.Errorf("got %s, of the size %+v", got, written.Size())
	}
}
