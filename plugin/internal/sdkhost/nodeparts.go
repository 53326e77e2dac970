package sdkhost

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file sends the parts of a NodeInfo, and finds out which of them have since changed.

// fromPods are the parts that change with a node's pods.
const fromPods = abi.Pods | abi.Requested | abi.PodCount | abi.UsedPorts

// compare puts info in a slot, and has the guest forget the parts that differ from what it holds.
func (in *instance) compare(number uint32, info fwk.NodeInfo) {
	s := in.nodes.slots[number]
	var changed abi.Part
	if node := info.Node(); node != s.node {
		in.objects.release(s.nodeID)
		s.node, s.nodeID = node, 0
		changed |= abi.Node | abi.Allocatable
		in.forgetNominated(number)
	}
	if s.sent&fromPods != 0 && !slices.EqualFunc(s.pods[:s.podCount], info.GetPods(), func(a sentPod, b fwk.PodInfo) bool { return a.pod == b.GetPod() }) {
		changed |= fromPods
	}
	if s.sent&abi.Images != 0 {
		if !maps.EqualFunc(s.images, info.GetImageStates(), func(a, b *fwk.ImageStateSummary) bool { return a.Size == b.Size && a.NumNodes == b.NumNodes }) {
			changed |= abi.Images
		}
		s.images = info.GetImageStates()
	}
	s.info = info
	if changed &= s.sent; changed != 0 {
		in.nodes.invalidate(number, changed)
	}
}

func (in *instance) writeNodeInfoPart(e *abi.Encoder, s *slot, part abi.Part) error {
	switch part {
	case abi.Node:
		if s.node == nil {
			return errors.New("it read the node of a NodeInfo that has none")
		}
		if s.nodeID == 0 {
			s.nodeID = in.objects.hold(s.node)
		}
		e.Uint(uint64(s.nodeID))
		writeNodePart(e, s.node, abi.Meta)
	case abi.Pods:
		in.syncPods(s)
		e.Len(s.podCount)
		for _, p := range s.pods[:s.podCount] {
			e.Uint(uint64(p.id))
		}
	case abi.NominatedPods:
		if err := in.writeNominated(e, s); err != nil {
			return err
		}
	case abi.Requested:
		in.syncPods(s)
		writeResources(e, s.info.GetRequested())
		writeResources(e, s.info.GetNonZeroRequested())
	case abi.PodCount:
		in.syncPods(s)
		e.Len(s.podCount)
	case abi.UsedPorts:
		in.syncPods(s)
		writeUsedPorts(e, s.info.GetUsedPorts())
	case abi.Allocatable:
		writeResources(e, s.info.GetAllocatable())
	case abi.Images:
		s.images = s.info.GetImageStates()
		e.Len(len(s.images))
		inOrder(s.images, func(name string, image *fwk.ImageStateSummary) {
			e.Text(name)
			e.Int(image.Size)
			e.Int(int64(image.NumNodes))
		})
	default:
		return fmt.Errorf("a NodeInfo has no part %d", part)
	}
	s.sent |= part
	in.nodes.read |= part
	return nil
}

func writeUsedPorts(e *abi.Encoder, used fwk.HostPortInfo) {
	e.Len(used.Len())
	for ip, ports := range used {
		for port := range ports {
			e.Text(port.Protocol, ip)
			e.Int(int64(port.Port))
		}
	}
}

// syncPods brings s.pods up to date. A pod that stays keeps its number, so the
// guest does not fetch it again.
func (in *instance) syncPods(s *slot) {
	now := s.info.GetPods()
	for i, info := range now {
		pod := info.GetPod()
		j := i + slices.IndexFunc(s.pods[i:], func(p sentPod) bool { return p.pod == pod })
		if j < i {
			j = len(s.pods)
			s.pods = append(s.pods, sentPod{pod, in.objects.hold(pod)})
		}
		s.pods[i], s.pods[j] = s.pods[j], s.pods[i]
	}
	// A pod that preemption has removed from a copy is still on the node, so it stays readable.
	kept := slices.DeleteFunc(s.pods[len(now):], func(p sentPod) bool {
		gone := s.original == nil || !hasPod(s.original.info, p.pod)
		if gone {
			in.objects.release(p.id)
		}
		return gone
	})
	s.pods, s.podCount = s.pods[:len(now)+len(kept)], len(now)
}

func hasPod(node fwk.NodeInfo, pod *v1.Pod) bool {
	return node != nil && slices.ContainsFunc(node.GetPods(), func(p fwk.PodInfo) bool { return p.GetPod() == pod })
}
