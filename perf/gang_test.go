package perf_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
)

// crews is a custom resource that says how many pods go together.
var crews = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "crews"}

// crew is written as gang schedulers are: it sorts the queue, holds pods at Permit, lists
// its custom resource as it starts, and leaves a goroutine and a watch behind.
type crew struct {
	handle fwk.Handle
	api    dynamic.ResourceInterface

	mu sync.Mutex
	// waiting counts the pods of the crew that is being put together.
	waiting int64
}

func newCrew(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	client, err := dynamic.NewForConfig(handle.KubeConfig())
	if err != nil {
		return nil, err
	}
	api := client.Resource(crews)
	if _, err := api.List(ctx, metav1.ListOptions{}); err != nil {
		return nil, err
	}
	changes, err := api.Watch(context.Background(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	go func() {
		for range changes.ResultChan() {
		}
		select {}
	}()
	return &crew{handle: handle, api: api}, nil
}

func (*crew) Name() string { return "Crew" }

func (*crew) Less(a, b fwk.QueuedEntityInfo) bool { return a.GetTimestamp().Before(b.GetTimestamp()) }

func (c *crew) Permit(ctx context.Context, _ fwk.CycleState, _ *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	object, err := c.api.Get(ctx, "all", metav1.GetOptions{})
	if err != nil {
		return fwk.AsStatus(err), 0
	}
	size, _, _ := unstructured.NestedInt64(object.Object, "size")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting++
	if c.waiting < size {
		return fwk.NewStatus(fwk.Wait), time.Minute
	}
	c.waiting = 0
	c.handle.IterateOverWaitingPods(func(pod fwk.WaitingPod) { pod.Allow(c.Name()) })
	return nil, 0
}

// crewCase writes a workload of that many pods in crews of 60, which is more than a burst.
func crewCase(t *testing.T, pods int) perf.Options {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"case.yaml": fmt.Sprintf(`- name: Crews
  workloadTemplate:
  - {opcode: createNodes, count: 10}
  - {opcode: createAny, templatePath: definition.yaml, countParam: $definitions}
  - {opcode: createAny, templatePath: crew.yaml}
  - {opcode: createPods, podTemplatePath: pod.yaml, count: %d, collectMetrics: true}
  workloads: [{name: small, params: {definitions: 1}}]
`, pods),
		"definition.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: crews.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: crews, kind: Crew}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
`,
		"crew.yaml": "{apiVersion: example.com/v1, kind: Crew, metadata: {name: all}, size: 60}",
		"pod.yaml":  "{apiVersion: v1, kind: Pod, metadata: {generateName: pod-}, spec: {containers: [{name: pause, image: pause}]}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	o := small(t, results.Cluster, "Crew")
	o.Workloads = []string{filepath.Join(dir, "case.yaml")}
	o.Nodes = nil
	o.Pods = 0
	o.WarmupPods = 0
	return o
}

func TestAGangSchedulerIsMeasuredInTheClusterTier(t *testing.T) {
	t.Parallel()
	o := crewCase(t, 120)
	o.Arms = []string{results.ArmNative, results.ArmNone}
	folder := mustRun(t, o)
	if pairing := folder.Run.Plan.Comparisons[0].Pairing; pairing != results.ClusterPerArm {
		t.Errorf("the pairing is %s", pairing)
	}
	for _, arm := range o.Arms {
		if sample := sampleOf(t, folder, arm); sample.Pods != 120 {
			t.Errorf("%s has %d pods", arm, sample.Pods)
		}
	}
}
