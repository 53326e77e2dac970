package sdkhost

import (
	"cmp"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"

	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/preempt"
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
	named, _, err := in.readCandidates(d)
	if err = cmp.Or(err, d.End()); err != nil {
		return err
	}
	candidates := make([]candidate, len(named))
	for i, each := range named {
		if candidates[i], err = withoutPods(klog.FromContext(c.ctx), each); err != nil {
			return err
		}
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

// readCandidates also returns the number by which the guest named each pod.
func (in *instance) readCandidates(d *abi.Decoder) (candidates []preempt.Candidate, ids map[*v1.Pod]objectID, err error) {
	ids = map[*v1.Pod]objectID{}
	for range d.Len() {
		s, err := in.nodes.slot(d.Uint())
		if err != nil {
			return nil, nil, err
		}
		c := preempt.Candidate{Node: s.info}
		for range d.Len() {
			id := objectID(d.Uint())
			pod, err := in.objects.pod(id)
			if err != nil {
				return nil, nil, err
			}
			if findPod(c.Node, pod) == nil {
				return nil, nil, fmt.Errorf("it tried node %s without pod %s, which is not on it", nameOf(c.Node), pod.Name)
			}
			c.Pods = append(c.Pods, pod)
			ids[pod] = id
		}
		candidates = append(candidates, c)
	}
	return candidates, ids, nil
}

func findPod(node fwk.NodeInfo, pod *v1.Pod) fwk.PodInfo {
	for _, present := range node.GetPods() {
		if present.GetPod().UID == pod.UID {
			return present
		}
	}
	return nil
}

// withoutPods takes the named pods off a copy of their node.
func withoutPods(logger klog.Logger, named preempt.Candidate) (candidate, error) {
	c := candidate{node: named.Node}
	if len(named.Pods) > 0 {
		c.node = copyOf(c.node)
	}
	for _, pod := range named.Pods {
		c.victims = append(c.victims, findPod(named.Node, pod))
		if err := c.node.RemovePod(logger, pod); err != nil {
			return candidate{}, fmt.Errorf("it tried node %s without pod %s twice", nameOf(c.node), pod.Name)
		}
	}
	return c, nil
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
