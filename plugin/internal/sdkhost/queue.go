package sdkhost

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// The scheduling queue calls the guest while it holds its own lock. So the host must
// never call the queue while it holds Guest.mu: it reads nominations before a
// call, and activates pods after one.

// nominations are the nominated pods by their node's name.
type nominations map[string][]*v1.Pod

// lockToBegin takes g.mu for a call that begins a cycle.
func (g *Guest) lockToBegin() {
	if !g.wishes.nominations {
		g.mu.Lock()
		return
	}
	now := g.readNominations()
	g.mu.Lock()
	g.setNominations(now)
}

// lockFor takes g.mu for a later call, which begins the cycle all the same in a profile that does not call PreFilter.
func (g *Guest) lockFor(state fwk.CycleState) {
	if g.wishes.nominations && !g.hasCycle(state) {
		g.lockToBegin()
	} else {
		g.mu.Lock()
	}
}

func (g *Guest) hasCycle(state fwk.CycleState) bool {
	_, err := state.Read(g.key)
	return err == nil
}

func (g *Guest) readNominations() (now nominations) {
	nodes, _ := g.handle.SnapshotSharedLister().NodeInfos().List() // A snapshot's list has no error.
	for _, node := range nodes {
		name := nameOf(node)
		for _, nominated := range g.handle.NominatedPodsForNode(name) {
			if now == nil {
				now = nominations{}
			}
			now[name] = append(now[name], nominated.GetPod())
		}
	}
	return now
}

// setNominations has the guest forget the nominated pods of each node that has, or had, any.
// The queue hands out copies, so there is no telling whether one has changed.
func (g *Guest) setNominations(now nominations) {
	in := g.instance
	for _, number := range in.nodes.withNominated {
		in.forgetNominated(number)
	}
	in.nodes.withNominated = in.nodes.withNominated[:0]
	for name := range now {
		if number, ok := in.nodes.byName[name]; ok {
			for _, each := range slices.Concat([]uint32{number}, in.nodes.slots[number].copies) {
				in.forgetNominated(each)
			}
		}
	}
	g.nominations = now
}

func (in *instance) forgetNominated(number uint32) {
	s := in.nodes.slots[number]
	for _, id := range s.nominated {
		in.objects.release(id)
	}
	s.nominated = nil
	if s.sent&abi.NominatedPods != 0 {
		in.nodes.invalidate(number, abi.NominatedPods)
	}
}

func (in *instance) writeNominated(e *abi.Encoder, s *slot) error {
	g := in.guest
	if !g.wishes.nominations {
		return errors.New("it read a node's nominated pods, which are not watched; call WatchNominations from the constructor")
	}
	if pods := g.nominations[nameOf(s.info)]; len(s.nominated) == 0 && len(pods) > 0 {
		for _, pod := range pods {
			s.nominated = append(s.nominated, in.objects.hold(pod))
		}
		in.nodes.withNominated = append(in.nodes.withNominated, s.number)
	}
	e.Len(len(s.nominated))
	for _, id := range s.nominated {
		e.Uint(uint64(id))
	}
	return nil
}

func (in *instance) serveActivate(d *abi.Decoder) error {
	g := in.guest
	if g.handle == nil || in.running().op == abi.Init {
		return errNoScheduler
	}
	for range d.Len() {
		pod, err := in.objects.pod(objectID(d.Uint()))
		if err != nil {
			return err
		}
		if g.toActivate == nil {
			g.toActivate = map[string]*v1.Pod{}
		}
		g.toActivate[cache.MetaObjectToName(pod).String()] = pod
	}
	return nil
}

// unlockAndActivate releases g.mu, and activates the pods that the guest has named.
func (g *Guest) unlockAndActivate() {
	if pods := g.unlock(); pods != nil {
		g.handle.Activate(klog.FromContext(g.module.Context()), pods)
	}
}

// unlockInQueue is unlockAndActivate for a caller that holds the queue's lock.
func (g *Guest) unlockInQueue() {
	if pods := g.unlock(); pods != nil {
		go g.handle.Activate(klog.FromContext(g.module.Context()), pods)
	}
}

func (g *Guest) unlock() (toActivate map[string]*v1.Pod) {
	toActivate = g.toActivate
	g.toActivate = nil
	g.mu.Unlock()
	return toActivate
}
