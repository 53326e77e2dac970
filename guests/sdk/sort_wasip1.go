package sdk

import "github.com/schedbench/schedbench/guests/abi"

// keptQueuedPods is how many of the queue's pods stay in the guest between two comparisons.
const keptQueuedPods = 1 << 13

var (
	// sorter is the plugin, if it sorts the queue.
	sorter QueueSortPlugin
	// queuedPods has each pod at its number modulo the length. A later one takes its place.
	queuedPods []*Pod
	// compared are the arguments of Less, which are used again for each call.
	compared [2]QueuedPod
)

func adaptToSorting() abi.Ops {
	sorter, _ = plugin.(QueueSortPlugin)
	if sorter == nil {
		return 0
	}
	queuedPods = make([]*Pod, keptQueuedPods)
	return 1 << abi.Less
}

func serveLess(d *abi.Decoder) {
	for i := range compared {
		entry := &compared[i]
		id := d.Uint()
		kept := &queuedPods[id%keptQueuedPods]
		if *kept == nil || (*kept).id != id {
			*kept = podOf(id)
		}
		entry.Pod = *kept
		entry.IsGroup = d.Bool()
		entry.Priority = int32(d.Int())
		entry.Attempts = int(d.Uint())
		entry.QueuedUnixNano = d.Int()
		entry.FirstQueuedUnixNano = d.Int()
	}
	reply.Bool(sorter.Less(&compared[0], &compared[1]))
}
