package main

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

func describePod(p *sdk.Pod) string {
	return fmt.Sprintln(p.Name(), p.Namespace(), p.UID(), p.NodeName(), p.NominatedNodeName(), p.SchedulerName(), p.Priority(), p.Labels(), p.NodeSelector(),
		p.Tolerations(), p.InitContainers(), p.Containers(), p.ImageVolumes(), p.SchedulingGates(), p.Requests(), p.Conditions())
}

func describeNode(info *sdk.NodeInfo) string {
	var pods, images []string
	for _, pod := range info.Pods() {
		pods = append(pods, pod.Name())
	}
	for _, image := range info.Images() {
		images = append(images, fmt.Sprintln(image.Name, image.Size, image.NumNodes))
	}
	slices.Sort(images)
	n := info.Node()
	return fmt.Sprintln(n.Name(), n.UID(), n.Unschedulable(), n.Labels(), n.Annotations(), n.Taints(), pods, images,
		info.Requested().MilliCPU, info.NonZeroRequested().Memory, info.Allocatable().MilliCPU)
}
