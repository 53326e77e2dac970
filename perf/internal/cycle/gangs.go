package cycle

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// A scheduler's queue brings the pods of a gang one after the other, so few pods wait at a time. What a
// gang's plugin costs depends on that. Only the plugin knows which pods belong together, so it is asked.

// findGangs takes the workload's pods through the i-th arm in their own order.
// Those that are bound in the same cycle are a gang. It returns their indexes.
func (r *round) findGangs(ctx context.Context, i int) (gangs [][]int, err error) {
	l, err := r.newLoop(ctx, i, r.pods)
	if err != nil {
		return nil, err
	}
	defer l.close()
	l.mostWaiting = r.pods.Len()
	unbound := map[types.UID]int{}
	var gang []int
	l.onBind = func(uid types.UID) {
		gang = append(gang, unbound[uid])
		delete(unbound, uid)
	}
	for index, original := range r.objects.Pods {
		r.Reporter.Tick("finding the pods that wait for each other")
		r.heap.CollectIfDue()
		pod := original.DeepCopy()
		pod.Name = apiobjects.CopyName(pod.Name, "probe")
		pod.UID = types.UID("probe-" + strconv.Itoa(index))
		unbound[pod.UID] = index
		l.serial++
		if err := l.cycle(pod, drive.Unmetered{}); err != nil {
			return nil, err
		}
		if len(gang) > 0 {
			slices.Sort(gang)
			gangs = append(gangs, gang)
			gang = nil
		}
	}
	for _, index := range slices.Sorted(maps.Values(unbound)) {
		gangs = append(gangs, []int{index})
	}
	return gangs, nil
}

// finishUntimedGang runs the rest of the gang that the untimed cycles have begun, so that its pods do not wait beside the timed ones.
func (l *loop) finishUntimedGang() error {
	for l.nextUntimed != l.pods.GangStart(l.nextUntimed) {
		if err := l.cycle(l.untimedPod(), drive.Unmetered{}); err != nil {
			return err
		}
	}
	return nil
}

// skipUntimedGang leaves out the rest of a gang whose first pods did not come to Permit.
func (l *loop) skipUntimedGang() { l.nextUntimed = l.pods.GangStart(l.nextUntimed) }
