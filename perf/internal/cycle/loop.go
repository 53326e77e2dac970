package cycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/parallelize"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// coldCacheTime is the time of a cycle above which refilling the CPU's caches is lost in it.
const coldCacheTime = 2 * time.Millisecond

// loop takes one arm through pod after pod, in a cluster that changes between
// them as it does under a real scheduler.
type loop struct {
	*round
	ctx   context.Context
	arm   *arm.Standalone
	times *timeMeter
	// cycleTime is about how long a cycle takes, with the harness's own work.
	cycleTime time.Duration
	// guestsBefore is from just before the timed cycles.
	guestsBefore arm.Reading
	// owedPerPod is [arm.Work.OwedPerPod] of those.
	owedPerPod float64

	// nextTimed and nextUntimed are positions in the sequence of pods. They move
	// apart, so untimed cycles never take a pod's place among the timed ones.
	nextTimed, nextUntimed int
	// serial numbers the pods, and cycles counts them since it was last reset.
	serial, cycles int
	resident       []*v1.Pod
	scanStart      int
}

// startLoop sets the i-th arm up, and runs its first cycles.
func (r *round) startLoop(ctx context.Context, i int) (*loop, error) {
	r.Reporter.Step(r.Arms[i].Name, "loading the plugin")
	standalone, err := r.env.Standalone(ctx, r.Arms[i])
	if err != nil {
		return nil, err
	}
	if r.Comparison.Workers > 0 {
		standalone.Driver.Parallelizer = parallelize.NewParallelizer(r.Comparison.Workers)
	}
	l := &loop{round: r, ctx: ctx, arm: standalone, times: newTimeMeter(), nextTimed: r.Earlier[i], nextUntimed: -r.Earlier[i]}
	err = l.populate()
	if err == nil {
		r.Reporter.Step(standalone.Name, "running its first cycles")
		err = l.repeat(firstCycles, drive.Unmetered{})
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// populate gives the cluster the workload's objects, and as many measured pods as it will hold from now on.
func (l *loop) populate() error {
	if _, err := l.arm.Populate(l.objects); err != nil {
		return err
	}
	nodes := l.objects.Nodes
	for range apiobjects.CycleResidents(l.pods.Len(), len(nodes)) {
		pod := l.untimedPod()
		bound, err := l.arm.State.Bind(pod, nodes[l.serial%len(nodes)].Name)
		if err != nil {
			return err
		}
		l.resident = append(l.resident, bound)
		if l.objects.Room.Tight() {
			if err := l.arm.State.Evict(bound); err != nil {
				return err
			}
		}
	}
	return nil
}

// close cannot spoil a sample that is already taken.
func (l *loop) close() { _ = l.arm.Close() }

func (l *loop) untimedPod() *v1.Pod {
	l.nextUntimed--
	return l.podAt(l.nextUntimed)
}

func (l *loop) podAt(position int) *v1.Pod {
	pod := l.pods.Pod(position)
	l.serial++
	pod.ResourceVersion = strconv.Itoa(l.serial)
	return pod
}

// repeat runs n untimed cycles under meter.
func (l *loop) repeat(n int, meter drive.Meter) error {
	reported := time.Now()
	for range n {
		l.heap.CollectIfDue()
		began := time.Now()
		if err := l.cycle(l.untimedPod(), meter); err != nil {
			return err
		}
		l.Reporter.PodTook(l.arm.Name, time.Since(began))
		if time.Since(reported) > time.Second {
			reported = time.Now()
			l.Reporter.Step(l.arm.Name, "running cycles")
		}
	}
	return nil
}

// warmUp runs untimed cycles for at least the given time, and learns cycleTime from them.
func (l *loop) warmUp(length time.Duration) error {
	l.Reporter.Step(l.arm.Name, "warming up")
	l.cycles = 0
	for start := time.Now(); l.cycles == 0 || time.Since(start) < length; {
		if err := l.repeat(firstCycles, drive.Unmetered{}); err != nil {
			return err
		}
		l.cycleTime = time.Since(start) / time.Duration(l.cycles)
	}
	return nil
}

// timeSlice times the next n pods. An untimed one comes first, to bring the arm's data back into the CPU's caches.
func (l *loop) timeSlice(n int) error {
	l.heap.CollectIfDue()
	if n > 0 && l.cycleTime < coldCacheTime {
		if err := l.cycle(l.untimedPod(), drive.Unmetered{}); err != nil {
			return err
		}
	}
	for range n {
		l.nextTimed++
		if err := l.cycle(l.podAt(l.nextTimed-1), l.times); err != nil {
			return err
		}
	}
	return nil
}

// begin moves the cluster on by one step, and starts a pod's cycle.
func (l *loop) begin(pod *v1.Pod, meter drive.Meter) (c *drive.Cycle, all []fwk.NodeInfo, err error) {
	if err = l.arm.ChangeNodes(l.objects, l.serial); err == nil {
		all, err = l.arm.State.Update()
	}
	if err != nil {
		return nil, nil, err
	}
	l.arm.Driver.Meter = meter
	return l.arm.Driver.Begin(l.ctx, pod, l.scanned(all)), all, nil
}

// cycle schedules one pod. Only the plugin's calls fall under the meter.
func (l *loop) cycle(pod *v1.Pod, meter drive.Meter) error {
	l.cycles++
	c, all, err := l.begin(pod, meter)
	if err != nil {
		return err
	}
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
	return l.place(c, c.Feasible[l.serial%len(c.Feasible)].Node().Name)
}

// reject takes a pod the way of one that fits nowhere: it is signed, hears of
// three events while it waits, and comes to PostFilter. Only those calls fall under the meter.
func (l *loop) reject(meter drive.Meter) error {
	l.heap.CollectIfDue()
	c, all, err := l.begin(l.untimedPod(), meter)
	if err != nil {
		return err
	}
	defer c.End()
	_, err = c.SignPod()
	node := all[l.serial%len(all)].Node()
	cordoned := node.DeepCopy()
	cordoned.Spec.Unschedulable = !node.Spec.Unschedulable
	metav1.SetMetaDataLabel(&cordoned.ObjectMeta, "example.com/maintenance", "true")
	for _, event := range []drive.Event{drive.NodeEvent(nil, node), drive.NodeEvent(cordoned, node), drive.PodEvent(l.resident[0], nil)} {
		_, hintErr := c.Hint(event)
		err = errors.Join(err, hintErr)
	}
	if err != nil || !l.arm.Driver.PostFilters() {
		return err
	}
	l.arm.Driver.Meter = drive.Unmetered{}
	if err := c.Filter(all); err != nil {
		return err
	}
	l.arm.Driver.Meter = meter
	_, err = c.PostFilter()
	return err
}

// scanned returns the nodes that the next cycle looks at. Like the scheduler,
// it starts where the last cycle stopped.
func (l *loop) scanned(all []fwk.NodeInfo) []fwk.NodeInfo {
	if l.Comparison.Scan == 0 || l.Comparison.Scan >= len(all) {
		return all
	}
	from := l.scanStart % len(all)
	l.scanStart = from + l.Comparison.Scan
	return slices.Concat(all[from:min(l.scanStart, len(all))], all[:max(l.scanStart-len(all), 0)])
}

func (l *loop) place(c *drive.Cycle, node string) error {
	refusal, err := c.Bind(node)
	if err != nil {
		return err
	}
	if refusal != nil {
		return fmt.Errorf("pod %s should bind, but was turned away from node %s (%s)", c.Pod.Name, node, refusal.Message())
	}
	bound, err := l.arm.State.Bind(c.Pod, node)
	if err != nil {
		return err
	}
	leaving := l.resident[0]
	if l.objects.Room.Tight() {
		leaving = bound
	}
	l.resident = append(l.resident[1:], bound)
	return l.arm.State.Evict(leaving)
}
