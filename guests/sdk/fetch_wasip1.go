package sdk

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

const everyPart = ^abi.Part(0)

// vacated is the slot of a NodeInfo whose node is gone.
const vacated = ^uint32(0)

// nodeSlots are the nodes that the host has given a slot.
var nodeSlots []*NodeInfo

func podOf(id uint64) *Pod { return &Pod{Object: Object{id: id, missing: everyPart}} }

// readNode reads a node with its Meta. That part comes with every node, so its getters need no check.
func readNode(id uint64, d *abi.Decoder) *Node {
	return &Node{Object: Object{id: id, missing: everyPart}, data: NodeData{Name: d.Text(), UID: d.Text(), Unschedulable: d.Bool()}}
}

// run is a range of consecutive slots.
type run struct{ first, length uint32 }

func (r run) nodes() []*NodeInfo { return nodeSlots[r.first:][:r.length:r.length] }

func appendNodes(nodes []*NodeInfo, runs []run) []*NodeInfo {
	const shortRun = 4 // Up to here a loop is faster than the calls that copy pointers.
	for _, r := range runs {
		if r.length > shortRun {
			nodes = append(nodes, r.nodes()...)
			continue
		}
		for i := range r.length {
			nodes = append(nodes, nodeSlots[r.first+i])
		}
	}
	return nodes
}

// applyUpdates forgets what has changed about nodes, and makes room for new ones.
func applyUpdates(d *abi.Decoder) {
	for range d.Len() {
		slot := uint32(d.Uint())
		parts := abi.Part(d.Uint())
		for int(slot) >= len(nodeSlots) {
			nodeSlots = append(nodeSlots, &NodeInfo{slot: uint32(len(nodeSlots)), missing: everyPart})
		}
		if parts&abi.Vacated != 0 {
			nodeSlots[slot].slot = vacated
			nodeSlots[slot] = &NodeInfo{slot: slot, missing: everyPart}
		}
		nodeSlots[slot].missing |= parts
		if parts&abi.Node != 0 {
			nodeSlots[slot].node = nil
		}
	}
}

func ask(request abi.Request) abi.Decoder { return abi.NewDecoder(send(request)) }

func askForPart(request abi.Request, id uint64, part abi.Part) []byte {
	query.Uint(id)
	query.Uint(uint64(part))
	return send(request)
}

func fetchProto(id uint64) []byte { return slices.Clone(askForPart(abi.ObjectPart, id, abi.Proto)) }

func jsonOf(o *Object) []byte {
	query.Uint(o.id)
	return slices.Clone(send(abi.ObjectJSON))
}

func fetchField(id uint64, keys []string) Value {
	query.Uint(id)
	query.Texts(keys)
	d := ask(abi.ObjectField)
	return readValue(&d)
}

// textParts are the parts of a pod that are mostly strings, and that plugins read of each pod that they schedule.
const textParts = abi.Meta | abi.Tolerations | abi.Containers

func (p *Pod) fetch(part abi.Part) {
	message := askForPart(abi.ObjectPart, p.id, part)
	d := abi.NewDecoder(message)
	// The many pods that run on nodes start with no data, and get strings of just their size.
	if p.data != nil && part&textParts != 0 && len(message) <= shortText {
		d = abi.NewTextDecoder(message, shortString(message))
	}
	p.missing &^= part
	if part == abi.Identity {
		p.namespace = readSymbol(&d)
		p.terminating = d.Bool()
		p.labelSet = readLabelSet(&d)
		return
	}
	if p.data == nil {
		p.data = new(PodData)
	}
	switch data := p.data; part {
	case abi.Meta:
		data.Name = d.Text()
		data.Namespace = d.Text()
		data.UID = d.Text()
		data.NodeName = d.Text()
		data.NominatedNodeName = d.Text()
		data.SchedulerName = d.Text()
		data.Priority = int32(d.Int())
	case abi.Labels:
		data.Labels = readMap(&d)
	case abi.Annotations:
		data.Annotations = readMap(&d)
	case abi.NodeSelector:
		data.NodeSelector = readMap(&d)
	case abi.Tolerations:
		data.Tolerations = readTolerations(&d)
	case abi.Containers:
		data.InitContainers = readContainers(&d)
		data.Containers = readContainers(&d)
		data.ImageVolumes = d.Texts()
	case abi.Requests:
		data.Requests = readResources(&d)
	case abi.Conditions:
		data.Conditions = make([]Condition, d.Len())
		for i := range data.Conditions {
			data.Conditions[i] = Condition{d.Text(), d.Text(), d.Text()}
		}
	case abi.Gates:
		data.SchedulingGates = d.Texts()
	case abi.Times:
		data.CreationUnix = readTime(&d)
		data.DeletionUnix = readTime(&d)
	case abi.NodeAffinity:
		data.NodeAffinity = readNodeAffinity(&d)
	case abi.PodAffinity:
		data.PodAffinity = readPodAffinity(&d)
		data.PodAntiAffinity = readPodAffinity(&d)
	case abi.Spread:
		data.SpreadConstraints = readList(&d, readSpreadConstraint)
	case abi.ContainerRequests:
		data.ContainerRequests = readPodResources(&d)
	case abi.ContainerLimits:
		data.ContainerLimits = readPodResources(&d)
		data.ContainerLimits.Limits = true
	case abi.Ports:
		data.Ports = readList(&d, readPort)
	}
}

func (n *Node) fetch(part abi.Part) {
	asked := part
	if part == labelSetPart {
		asked = abi.Labels
	}
	d := abi.NewDecoder(askForPart(abi.ObjectPart, n.id, asked))
	data := &n.data
	n.missing &^= part
	switch part {
	case labelSetPart:
		n.labelSet = readLabelSet(&d)
	case abi.Capacity:
		data.Capacity = readResources(&d)
		data.Allocatable = readResources(&d)
	case abi.Labels:
		data.Labels = readMap(&d)
	case abi.Annotations:
		data.Annotations = readMap(&d)
	case abi.Taints:
		data.Taints = make([]Taint, d.Len())
		for i := range data.Taints {
			data.Taints[i] = Taint{d.Text(), d.Text(), d.Text()}
		}
	}
}

// fetch gets those of parts that are missing. Inlined, it would make the getters too large to be inlined themselves.
//
//go:noinline
func (n *NodeInfo) fetch(parts abi.Part) {
	for parts &= n.missing; parts != 0; parts &= parts - 1 {
		n.fetchPart(parts & -parts)
	}
}

// listParts are those that [nodeLists] holds.
const listParts = abi.Pods | abi.NominatedPods | abi.UsedPorts

func (n *NodeInfo) fetchPart(part abi.Part) {
	d := abi.NewDecoder(askForPart(abi.NodeInfoPart, uint64(n.slot), part))
	if part&usageParts != 0 && n.usage == nil {
		n.usage = new(Usage)
	}
	if part&listParts != 0 && n.lists == nil {
		n.lists = new(nodeLists)
	}
	n.missing &^= part
	switch part {
	case abi.Node:
		n.node = readNode(d.Uint(), &d)
	case abi.Pods:
		n.lists.pods = readPods(&d, n.lists.pods)
	case abi.NominatedPods:
		n.lists.nominated = readPods(&d, n.lists.nominated)
	case abi.UsedPorts:
		n.lists.usedPorts = readList(&d, readHostPort)
	case abi.Requested:
		n.usage.Requested = readResources(&d)
		n.usage.NonZeroRequested = readResources(&d)
	case abi.Allocatable:
		n.usage.Allocatable = readResources(&d)
	case abi.PodCount:
		n.usage.Pods = int(d.Uint())
	case abi.Images:
		images := make([]Image, d.Len())
		for i := range images {
			images[i] = Image{NewImageName(d.Text()), d.Int(), int(d.Int())}
		}
		n.images = indexImages(images)
	}
}

// readPods reads a list of pods. It reuses those that are in known, so their fetched parts are kept.
func readPods(d *abi.Decoder, known []*Pod) []*Pod {
	pods := make([]*Pod, d.Len())
	for i := range pods {
		id := d.Uint()
		if i < len(known) && known[i].id == id {
			pods[i] = known[i]
		} else if j := slices.IndexFunc(known, func(p *Pod) bool { return p.id == id }); j >= 0 {
			pods[i] = known[j]
		} else {
			pods[i] = podOf(id)
		}
	}
	return pods
}
