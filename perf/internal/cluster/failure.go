package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

// exitOnFailure ends the process with scheduler_perf's message if that gives
// up. Its own clean-up would wait ten minutes for goroutines that never end,
// and print the message only afterwards. The last clean-up to be added runs first,
// so this is called again each time that scheduler_perf has added some.
func (c *cluster) exitOnFailure() {
	c.b.Cleanup(func() {
		if !c.b.Failed() {
			return
		}
		log, err := hook.LogOf(c.b)
		if err != nil {
			c.fail(err)
		}
		fmt.Println(log)
		c.exit(nil, &job.Failure{Cause: c.explainFailure(hook.FailureIn(log))})
	})
}

// explainFailure names the workload's operation that failed, if it was one.
func (c *cluster) explainFailure(failure hook.Failure) string {
	what := "scheduler_perf"
	if failure.InOperation {
		// The first operation is a hook.
		what = c.content.Operation(failure.Operation - 1)
	}
	return fmt.Sprintf("%s failed: %.700s", what, failure.Message)
}

// certainAfter is how long nothing must have happened before an unschedulable
// pod is taken to stay so. It allows for controllers that bind volumes and claims.
const certainAfter = 5 * time.Second

// heldPods counts the pods that wait at Permit.
func (c *cluster) heldPods() (count int) {
	c.arms.handle().IterateOverWaitingPods(func(fwk.WaitingPod) { count++ })
	return count
}

// stuck describes a pod that does not bind, with the scheduler's own reason, or
// returns "". err is set if the run waits for that pod and nothing can help it any more.
func (c *cluster) stuck(idle time.Duration) (description string, err error) {
	certain := func(pod *v1.Pod) bool { return idle >= certainAfter && c.content.WaitsIdlyFor(pod.Namespace) }
	queue := c.arms.scheduler.SchedulingQueue
	noneToTry := len(queue.PodsInActiveQ()) == 0
	backingOff := queue.PodsInBackoffQ()
	if pod, held := observe.HeldAtPermit(c.arms.handle()); pod != nil {
		// A pod that backs off may be the one that it waits for.
		if noneToTry && len(backingOff) == 0 && certain(pod) {
			return "", observe.NotReleased(held, certainAfter)
		}
		return held, nil
	}
	lister := c.arms.handle().SharedInformerFactory().Core().V1().Pods().Lister()
	atRest := noneToTry && len(backingOff)+len(queue.InFlightPods()) == 0
	seen := map[string]bool{}
	for _, queued := range append(queue.UnschedulablePods(), backingOff...) {
		pod, err := lister.Pods(queued.Namespace).Get(queued.Name)
		if err != nil || seen[pod.Namespace] || pod.Status.NominatedNodeName != "" {
			continue
		}
		seen[pod.Namespace] = true
		_, condition := podutil.GetPodCondition(&pod.Status, v1.PodScheduled)
		condition = cmp.Or(condition, &v1.PodCondition{})
		reason := cmp.Or(condition.Message, "a PreEnqueue plugin holds it back")
		switch {
		case condition.Reason == v1.PodReasonSchedulerError && certain(pod):
			return "", fmt.Errorf("scheduling pod %s failed: %s", pod.Name, reason)
		case atRest && certain(pod):
			return "", errors.New("pod " + pod.Name + " should bind, but stays unschedulable (" + reason + ")")
		}
		description = fmt.Sprintf("pod %s is unschedulable (%s)", pod.Name, reason)
	}
	return description, nil
}
