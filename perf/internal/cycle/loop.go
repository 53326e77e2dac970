package cycle

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/parallelize"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// maxResident bounds how many measured pods are on nodes at once. The oldest
// makes way for the newest, so that a fast arm, which gets through more pods,
// does not face a fuller cluster.
const maxResident = 256

// track is one arm's endless sequence of pods, in a cluster that changes
// between them as it does under a real scheduler.
type track struct {
	ctx        context.Context
	standalone *arm.Standalone
	objects    *workload.Objects
	scan       int
	heap       *collector
	reporter   *job.Reporter

	// serial numbers the pods, and cycles counts them since it was last reset.
	serial, cycles int
	// next is the index in the objects of the next pod.
	next      int
	resident  []*v1.Pod
	scanStart int
}

func newTrack(ctx context.Context, r Round, spec arm.Spec, heap *collector) (*track, error) {
	standalone, err := r.Environment.Standalone(ctx, spec)
	if err != nil {
		return nil, err
	}
	if r.Comparison.Workers > 0 {
		standalone.Driver.Parallelizer = parallelize.NewParallelizer(r.Comparison.Workers)
	}
	t := &track{ctx: ctx, standalone: standalone, objects: r.Objects, scan: r.Comparison.Scan, heap: heap, reporter: r.Reporter}
	if _, err := standalone.Populate(r.Objects); err != nil {
		t.close()
		return nil, err
	}
	for range min(len(r.Objects.Pods), len(r.Objects.Nodes)/2+1, maxResident) {
		pod := t.nextPod()
		bound, err := standalone.State.Bind(pod, r.Objects.Nodes[t.serial%len(r.Objects.Nodes)].Name)
		if err != nil {
			t.close()
			return nil, err
		}
		t.resident = append(t.resident, bound)
	}
	return t, nil
}

// close cannot spoil a sample that is already taken.
func (t *track) close() { _ = t.standalone.Close() }

// nextPod returns a pod that no plugin has seen, sharing no memory with an earlier one.
func (t *track) nextPod() *v1.Pod {
	pod := t.objects.Pods[t.next].DeepCopy()
	t.serial, t.next = t.serial+1, (t.next+1)%len(t.objects.Pods)
	pod.UID = types.UID(fmt.Sprintf("00000000-0000-4000-9000-%012d", t.serial))
	pod.ResourceVersion = strconv.Itoa(t.serial)
	return pod
}

// repeat runs n cycles under meter.
func (t *track) repeat(n int, meter drive.Meter) error {
	reported := time.Now()
	for range n {
		t.heap.collectIfDue()
		if err := t.cycle(meter); err != nil {
			return err
		}
		if time.Since(reported) > time.Second {
			reported = time.Now()
			t.reporter.Step(t.standalone.Name, "running cycles")
		}
	}
	return nil
}

// slice runs cycles under meter for [sliceTime], and returns how many. One more
// comes first, to bring the arm's data back into the CPU's caches.
func (t *track) slice(meter drive.Meter) (int, error) {
	t.heap.collectIfDue()
	if err := t.cycle(drive.Unmetered{}); err != nil {
		return 0, err
	}
	for n, start := 1, time.Now(); ; n++ {
		if err := t.cycle(meter); err != nil || time.Since(start) >= sliceTime {
			return n, err
		}
	}
}

// cycle schedules one pod. Only the plugin's calls fall under the meter.
// Reports cut the stacks of stored profiles at this function's name.
func (t *track) cycle(meter drive.Meter) error {
	t.cycles++
	if err := t.standalone.ChangeNodes(t.objects, t.serial); err != nil {
		return err
	}
	all, err := t.standalone.State.Update()
	if err != nil {
		return err
	}
	t.standalone.Driver.Meter = meter
	c := t.standalone.Driver.Begin(t.ctx, t.nextPod(), t.scanned(all))
	defer c.End()
	if err := c.Filter(all); err != nil {
		return err
	}
	if len(c.Feasible) == 0 {
		if len(c.Nodes) < len(all) {
			return nil
		}
		return fmt.Errorf("pod %s should bind, but no node passed Filter (%s)", c.Pod.Name, c.Statuses[0].Message())
	}
	if err := c.Score(); err != nil {
		return err
	}
	// Nodes take turns, whatever their scores, so that all arms see the same cluster.
	return t.place(c, c.Feasible[t.serial%len(c.Feasible)].Node().Name)
}

// scanned returns the nodes that the next cycle looks at. Like the scheduler,
// it starts where the last cycle stopped.
func (t *track) scanned(all []fwk.NodeInfo) []fwk.NodeInfo {
	if t.scan == 0 || t.scan >= len(all) {
		return all
	}
	from := t.scanStart % len(all)
	t.scanStart = from + t.scan
	return slices.Concat(all[from:min(t.scanStart, len(all))], all[:max(t.scanStart-len(all), 0)])
}

func (t *track) place(c *drive.Cycle, node string) error {
	refusal, err := c.Bind(node)
	if err != nil {
		return err
	}
	if refusal != nil {
		return fmt.Errorf("pod %s should bind, but was turned away from node %s (%s)", c.Pod.Name, node, refusal.Message())
	}
	if err := t.standalone.State.Evict(t.resident[0]); err != nil {
		return err
	}
	bound, err := t.standalone.State.Bind(c.Pod, node)
	t.resident = append(t.resident[1:], bound)
	return err
}
