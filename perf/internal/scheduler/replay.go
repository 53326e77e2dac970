package scheduler

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// replay is the commands that play a workload once, as it is written.
type replay struct {
	start        command
	setUp, timed []command
}

func newReplay(objects *apiobjects.Set) replay {
	r := replay{start: command{Step: start, Plays: true, Devices: hasDevices(objects)}}
	// A plugin's factory may look for its custom resource, whenever the workload defines that.
	for _, other := range objects.Others {
		if apiobjects.KindOf(other) == apiobjects.DefinitionKind {
			r.start.Changes = append(r.start.Changes, change{Object: encode(other)})
		}
	}
	// All that comes before the first pod is there when the scheduler starts.
	setUp := objects.Replay.SetUp
	for len(setUp) > 0 && !slices.ContainsFunc(setUp[0].Changes, isPodOrDeletion) {
		for _, c := range setUp[0].Changes {
			r.start.Changes = append(r.start.Changes, encodeChange(c))
		}
		setUp = setUp[1:]
	}
	measured := sets.New[types.UID]()
	for _, pod := range objects.Pods {
		measured.Insert(pod.UID)
	}
	r.setUp = playCommands(setUp, setUpPods, nil)
	r.timed = playCommands(objects.Replay.Timed, turnPods, measured)
	return r
}

func isPodOrDeletion(c apiobjects.Change) bool {
	_, isPod := c.Object.(*v1.Pod)
	return isPod || c.Delete
}

// playCommands cuts operations into commands of some changes each. It takes each measured pod out of the set as it comes.
func playCommands(operations []apiobjects.Operation, changes int, measured sets.Set[types.UID]) (commands []command) {
	for _, operation := range operations {
		for chunk := range slices.Chunk(operation.Changes, changes) {
			c := command{Step: play}
			for _, change := range chunk {
				c.Changes = append(c.Changes, encodeChange(change))
				if uid := change.Object.GetUID(); measured.Has(uid) {
					c.Measured = append(c.Measured, uid)
					measured.Delete(uid)
				}
			}
			commands = append(commands, c)
		}
		if len(operation.Changes) == 0 {
			commands = append(commands, command{Step: play})
		}
		commands[len(commands)-1].Awaited = operation.Awaited
	}
	return commands
}

// errReplayStopped voids a round, since a replay's turn cannot be taken again.
var errReplayStopped = errors.New("the round was taken again and again, and was still stopped from outside; end whatever pauses the run, such as a CPU limiter")

// timeReplay has the arms play the workload, and take turns in its measured phase.
func (r *round) timeReplay() error {
	replay := newReplay(r.objects)
	if _, err := r.timed.together(replay.start, "starting the scheduler"); err != nil {
		return err
	}
	if err := r.timed.allTogether(replay.setUp, "setting the cluster up"); err != nil {
		return err
	}
	if err := r.confine(); err != nil {
		return err
	}
	if err := r.begin(); err != nil {
		return err
	}
	for _, turn := range replay.timed {
		replies, err := r.timed.inTurn(turn, "scheduling pods")
		if err != nil {
			return err
		}
		if anyStopped(replies) {
			return errReplayStopped
		}
		if err := r.count(len(turn.Measured), replies); err != nil {
			return err
		}
	}
	return r.collect()
}
