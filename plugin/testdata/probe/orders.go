package main

import (
	"os"
	"strconv"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

// garbage keeps the compiler from dropping an allocation.
var garbage []byte

// wait has the call made again, ten times or so, until the time is over.
func (m *memo) wait(total time.Duration) *sdk.Status {
	if m.readyAt.IsZero() {
		m.readyAt = time.Now().Add(total).Round(0) // Under synctest only the wall clock is the test's.
	}
	if left := time.Until(m.readyAt); left > 0 {
		return sdk.AskAgain(min(left, total/10))
	}
	return nil
}

// startLater has a goroutine log, and read a part of the pod that nothing has fetched: at once, or after 20 ms.
func (p *probe) startLater(how string, pod *sdk.Pod) {
	work := func() {
		p.handle.Log(sdk.SeverityInfo, "in a "+how)
		pod.Tolerations()
		p.finished.Add(1)
	}
	switch how {
	case "goroutine":
		go work()
	case "sleeper":
		go func() {
			time.Sleep(20 * time.Millisecond)
			work()
		}()
	case "timer":
		time.AfterFunc(20*time.Millisecond, work)
	}
}

// exit fails without the pause that a panic makes, which would hang a test under synctest.
func exit() *sdk.Status {
	os.Exit(3)
	return nil
}

// needGPUs relies on the pod's node selector to keep away the nodes without the label.
func needGPUs(state *memo, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	gpus, err := strconv.Atoi(node.Node().Labels()["gpus"])
	switch {
	case err != nil && pod.Annotations()["Filter"] == "gpus":
		panic(err)
	case err != nil:
		return exit()
	case gpus < 8:
		return sdk.NewStatus(sdk.Unschedulable, "too few GPUs", state.String())
	}
	return nil
}

// quota lets one pod at a time be between Reserve and the end of its binding. It fails for a pod with "panic".
type quota struct{ holder string }

func (q *quota) Reserve(_ *sdk.CycleState, pod *sdk.Pod, _ string) *sdk.Status {
	switch {
	case pod.Annotations()["panic"] != "":
		panic("as asked")
	case q.holder != "":
		return sdk.NewStatus(sdk.Unschedulable, "the quota is taken")
	}
	q.holder = pod.UID()
	return nil
}

func (q *quota) Unreserve(_ *sdk.CycleState, pod *sdk.Pod, _ string) {
	if q.holder == pod.UID() {
		q.holder = ""
	}
}
