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
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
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

	// pods are the round's, with those of a gang together if the plugin has them wait.
	pods apiobjects.Sequence
	// nextTimed and nextUntimed are positions in the sequence of pods. They move
	// apart, so untimed cycles never take a pod's place among the timed ones.
	nextTimed, nextUntimed int
	// serial numbers the pods, and cycles counts them since it was last reset.
	serial, cycles int
	resident       []*v1.Pod
	mostResidents  int
	scanStart      int
	// waited is set once the plugin has told a pod to wait, and waitsInVain if it never allows any.
	waited, waitsInVain bool
	mostWaiting         int
	// onBind, if set, is told of each pod that is bound.
	onBind func(types.UID)
}

// startLoop sets the i-th arm up, and runs its first cycles.
func (r *round) startLoop(ctx context.Context, i int) (*loop, error) {
	l, err := r.startOn(ctx, i, r.pods, apiobjects.CycleResidents(r.pods.Len(), len(r.objects.Nodes)))
	if err != nil || !l.waited {
		return l, err
	}
	l.close()
	gangs, err := r.findGangs(ctx, i)
	if err != nil {
		return nil, err
	}
	// A gang has left before it comes again, or its pods would not have to wait.
	residents := apiobjects.CycleResidents(max(r.pods.Len()/2, 1), len(r.objects.Nodes))
	return r.startOn(ctx, i, apiobjects.NewGangSequence(r.objects.Pods, gangs, r.Seed), residents)
}

// startOn is startLoop for a given order of the pods, and a number of them to keep on the nodes.
func (r *round) startOn(ctx context.Context, i int, pods apiobjects.Sequence, residents int) (*loop, error) {
	l, err := r.newLoop(ctx, i, pods)
	if err != nil {
		return nil, err
	}
	err = l.addResidents(residents)
	if err == nil {
		r.Reporter.Step(l.arm.Name, "running its first cycles")
		err = l.repeat(firstCycles, drive.Unmetered{})
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// newLoop sets the i-th arm up, in a cluster with the workload's objects.
func (r *round) newLoop(ctx context.Context, i int, pods apiobjects.Sequence) (*loop, error) {
	r.Reporter.Step(r.Arms[i].Name, "loading the plugin")
	standalone, err := r.env.Standalone(ctx, r.Arms[i])
	if err != nil {
		return nil, err
	}
	if r.Comparison.Workers > 0 {
		standalone.Driver.Parallelizer = parallelize.NewParallelizer(r.Comparison.Workers)
	}
	l := &loop{
		round: r, ctx: ctx, arm: standalone, times: newTimeMeter(), pods: pods,
		nextTimed: pods.GangStart(r.Earlier[i]), nextUntimed: pods.GangStart(-r.Earlier[i]),
		mostResidents: apiobjects.CycleResidents(pods.Len(), len(r.objects.Nodes)), mostWaiting: mostWaiting,
	}
	if _, err := standalone.Populate(r.objects); err != nil {
		l.close()
		return nil, err
	}
	// Copies of the measured pods go through the cycles. The pods themselves stand for those
	// that are still to come, among which a gang's plugin looks for a pod's siblings.
	for _, pod := range slices.Concat(r.objects.PendingPods, r.objects.Pods) {
		standalone.State.SetPending(pod)
	}
	return l, nil
}

// addResidents gives the cluster as many measured pods as it will hold from now on.
func (l *loop) addResidents(n int) error {
	l.mostResidents = n
	nodes := l.objects.Nodes
	for range n {
		pod := l.untimedPod()
		bound, err := l.arm.State.Bind(pod, nodes[l.serial%len(nodes)].Name)
		if err != nil {
			return err
		}
		if err := l.moveIn(bound); err != nil {
			return err
		}
	}
	l.skipUntimedGang()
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
	if err := l.finishUntimedGang(); err != nil {
		return err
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
	state := l.arm.State
	if state.Served() {
		state.SetPending(pod)
	}
	// No informer is to be at work while the plugin is timed.
	if err := errors.Join(l.arm.ChangeNodes(l.objects, l.serial), state.Settle()); err != nil {
		return nil, nil, err
	}
	if all, err = state.Update(); err != nil {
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
			l.arm.State.DeletePending(pod)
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

// reject takes a pod the way of one that fits nowhere: it is signed and sorted, hears of
// three events while it waits, and comes to PostFilter. Only those calls fall under the meter.
func (l *loop) reject(meter drive.Meter) error {
	l.heap.CollectIfDue()
	if err := l.finishUntimedGang(); err != nil {
		return err
	}
	defer l.skipUntimedGang()
	c, all, err := l.begin(l.untimedPod(), meter)
	if err != nil {
		return err
	}
	defer c.End()
	defer l.arm.State.DeletePending(c.Pod)
	_, err = c.SignPod()
	if l.arm.Driver.Sorts() {
		l.arm.Driver.Less(queuedNow(l.objects.Pods[l.serial%len(l.objects.Pods)]), queuedNow(c.Pod))
	}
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
	return errors.Join(err, l.dropRejected())
}

func queuedNow(pod *v1.Pod) *framework.QueuedPodInfo {
	now := time.Now()
	return drive.Queued(pod, framework.QueueingParams{Timestamp: now, InitialAttemptTimestamp: &now})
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

// place takes a pod from Reserve onto its node, and with it the waiting pods that the plugin allows.
func (l *loop) place(c *drive.Cycle, node string) error {
	refusal, err := c.Permit(node)
	if refusal == nil && err == nil {
		if len(c.WaitsFor) > 0 && !l.waitsInVain {
			l.waited = true
			return errors.Join(l.arm.Hold(c, node), l.release())
		}
		refusal, err = c.Finish(node)
	}
	if err != nil {
		return err
	}
	if refusal != nil {
		return turnedAway(c.Pod, node, refusal)
	}
	bound, err := l.arm.State.Bind(c.Pod, node)
	if err != nil {
		return err
	}
	return errors.Join(l.moveIn(bound), l.release())
}

func turnedAway(pod *v1.Pod, node string, refusal *fwk.Status) error {
	return fmt.Errorf("pod %s should bind, but was turned away from node %s (%s)", pod.Name, node, refusal.Message())
}

// moveIn makes a bound pod the newest resident, in place of the oldest. In a tight cluster it leaves at once.
func (l *loop) moveIn(bound *v1.Pod) error {
	if l.onBind != nil {
		l.onBind(bound.UID)
	}
	var leaving *v1.Pod
	l.resident = append(l.resident, bound)
	if len(l.resident) > l.mostResidents {
		leaving = l.resident[0]
		l.resident = l.resident[1:]
	}
	if l.objects.Room.Tight() {
		leaving = bound
	}
	if leaving == nil {
		return nil
	}
	return l.arm.State.Evict(leaving)
}
