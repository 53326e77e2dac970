package sdkhost

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// candidate is a node that a guest's PostFilter wants tried without some of its pods.
type candidate struct {
	node    fwk.NodeInfo
	victims []fwk.PodInfo
}

// runPlugins runs the framework's filters or scorers for a guest that is in PostFilter.
func (in *instance) runPlugins(request abi.Request, d *abi.Decoder) error {
	c := in.running()
	if c.op != abi.PostFilter || in.depth > 0 {
		return errors.New("it ran the framework's plugins, which can be done only from PostFilter")
	}
	candidates, err := in.readCandidates(d)
	if err != nil {
		return err
	}
	if request == abi.RunFilterPlugins && len(candidates) != 1 {
		return abi.ErrMalformed
	}
	var status *fwk.Status
	var scores []fwk.NodePluginScores
	handle := in.guest.handle
	in.suspended(func() {
		if request == abi.RunFilterPlugins {
			status = c.filter(handle, candidates[0])
			return
		}
		if c.scoring == nil || request == abi.RunPreScorePlugins {
			c.scoring = c.state.Clone()
		}
		if nodes := nodesOf(candidates); request == abi.RunPreScorePlugins {
			status = handle.RunPreScorePlugins(c.ctx, c.scoring, c.pod, nodes)
		} else {
			scores, status = handle.RunScorePlugins(c.ctx, c.scoring, c.pod, nodes)
		}
	})
	in.answer.Reset()
	writeStatus(&in.answer, status)
	if request == abi.RunScorePlugins {
		in.answer.Len(len(scores))
		for _, s := range scores {
			in.answer.Text(s.Name)
			in.answer.Int(s.TotalScore)
		}
	}
	return nil
}

// filter tries the pod on a candidate as default preemption does: without the victims,
// and with the pods of equal or higher priority that are nominated to the node.
func (c *call) filter(handle fwk.Handle, candidate candidate) *fwk.Status {
	state := c.state.Clone()
	for _, victim := range candidate.victims {
		if status := handle.RunPreFilterExtensionRemovePod(c.ctx, state, c.pod, victim, candidate.node); !status.IsSuccess() {
			return status
		}
	}
	return handle.RunFilterPluginsWithNominatedPods(c.ctx, state, c.pod, candidate.node)
}

func nodesOf(candidates []candidate) []fwk.NodeInfo {
	nodes := make([]fwk.NodeInfo, len(candidates))
	for i, c := range candidates {
		nodes[i] = c.node
	}
	return nodes
}

func (in *instance) readCandidates(d *abi.Decoder) ([]candidate, error) {
	var candidates []candidate
	for range d.Len() {
		s, err := in.nodes.slot(d.Uint())
		if err != nil {
			return nil, err
		}
		c := candidate{node: s.info}
		for range d.Len() {
			if err := in.evict(&c, objectID(d.Uint())); err != nil {
				return nil, err
			}
		}
		candidates = append(candidates, c)
	}
	return candidates, d.End()
}

// evict takes a pod off a copy of the candidate's node.
func (in *instance) evict(c *candidate, id objectID) error {
	pod, err := in.objects.pod(id)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.node.GetPods(), func(p fwk.PodInfo) bool { return p.GetPod().UID == pod.UID })
	if i < 0 {
		return fmt.Errorf("it tried node %s without pod %s, which is not on it", c.node.Node().Name, pod.Name)
	}
	if len(c.victims) == 0 {
		c.node = copyOf(c.node)
	}
	c.victims = append(c.victims, c.node.GetPods()[i])
	return c.node.RemovePod(klog.FromContext(in.running().ctx), pod)
}

// copyOf is NodeInfo.Snapshot with the images' node counts kept. Snapshot sets
// them to 0 when it copies a node of the snapshot, and ImageLocality scores by them.
func copyOf(node fwk.NodeInfo) fwk.NodeInfo {
	clone := node.Snapshot()
	for name, image := range clone.GetImageStates() {
		image.NumNodes = node.GetImageStates()[name].NumNodes
	}
	return clone
}
