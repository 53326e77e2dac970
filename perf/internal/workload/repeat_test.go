package workload

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

func TestRepeatable(t *testing.T) {
	const nodes, warmUp, measure = "createNodes, count: 1", "createPods, count: 1", "createPods, count: 3, collectMetrics: true"
	// pods returns the key for a template with more metadata and spec.
	pods := func(metadata, spec string) string {
		path := filepath.Join(t.TempDir(), "pod.yaml")
		check(t, os.WriteFile(path, []byte("apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: p-\n  "+metadata+
			"\nspec:\n  containers: [{name: a, image: a}]\n  "+spec+"\n"), 0o644))
		return ", podTemplatePath: " + path
	}
	const near = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: a}}}]}}"
	for name, tc := range map[string]struct {
		want bool
		ops  []string
	}{
		"plain":              {true, []string{nodes, warmUp, measure, "deletePods"}},
		"late barrier":       {true, []string{nodes, warmUp + ", skipWaitToCompletion: true", "barrier", measure}},
		"one priority":       {true, []string{nodes, measure + pods("", "priority: 5")}},
		"near its like":      {true, []string{nodes, measure + pods("labels: {app: a}", near)}},
		"near others":        {false, []string{nodes, measure + pods("", near)}},
		"preempts":           {false, []string{nodes, warmUp, measure + pods("", "priority: 5")}},
		"preempts its own":   {false, []string{nodes, measure + pods("", "priority: {{.Index}}")}},
		"pending pods":       {false, []string{nodes, warmUp + ", skipWaitToCompletion: true", measure}},
		"two phases":         {false, []string{nodes, measure, measure}},
		"steady":             {false, []string{nodes, measure + ", steadyState: true, duration: 1s"}},
		"deleting meanwhile": {false, []string{nodes, warmUp, "deletePods, namespace: namespace-1, skipWaitToCompletion: true", measure}},
		"finalizer":          {false, []string{nodes, measure + pods("finalizers: [example.com/a]", "")}},
		"gang":               {false, []string{nodes, measure + pods("", "schedulingGroup: {podGroupName: a}")}},
		"start and stop":     {false, []string{nodes, "startCollectingMetrics, namespaces: [a]", warmUp + ", namespace: a", "stopCollectingMetrics"}},
	} {
		if got := load(t, writeCase(t, "", tc.ops...), apiobjects.Size{}).Repeatable(); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheMeasuredPodsHaveNames(t *testing.T) {
	w := load(t, writeCase(t, "nodes: 2, pods: 3", "createNodes, countParam: $nodes", "createPods, count: 1",
		"createPods, countParam: $pods, collectMetrics: true", "sleep, duration: 1s"), apiobjects.Size{})
	pods, err := w.Case().MeasuredPods()
	check(t, err)
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
		if pod.Namespace != "namespace-2" || pod.UID != "" || len(pod.Spec.Tolerations) > 0 {
			t.Errorf("the pod is not as it would be sent: %+v", pod)
		}
	}
	slices.Sort(names)
	if len(slices.Compact(names)) != 3 || names[0] == "" {
		t.Errorf("the pods are named %q", names)
	}
}
