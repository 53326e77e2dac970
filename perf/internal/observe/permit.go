package observe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// HeldAtPermit returns a pod that waits at Permit, or nil, and says who holds it. All of a scheduler's profiles give the same answer.
func HeldAtPermit(profile fwk.Handle) (pod *v1.Pod, description string) {
	profile.IterateOverWaitingPods(func(waiting fwk.WaitingPod) {
		if plugins := waiting.GetPendingPlugins(); pod == nil && len(plugins) > 0 {
			slices.Sort(plugins)
			pod = waiting.GetPod()
			description = fmt.Sprintf("pod %s is held at Permit by %s", pod.Name, strings.Join(plugins, " and "))
		}
	})
	return pod, description
}

// NotReleased returns the error for a pod, as [HeldAtPermit] describes it, that has waited in vain.
func NotReleased(description string, waited time.Duration) error {
	return fmt.Errorf("%s, and nothing has released it for %v; "+
		"if it waits for other pods, the workload has to have them all, and room for them; "+
		"--extension-points can leave a guest's Permit out", description, waited)
}
