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
	return &Node{Object{id: id, missing: everyPart}, NodeData{Name: d.Text(), UID: d.Text(), Unschedulable: d.Bool()}}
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
		slot, parts := uint32(d.Uint()), abi.Part(d.Uint())
		for int(slot) >= len(nodeSlots) {
			nodeSlots = append(nodeSlots, &NodeInfo{slot: uint32(len(nodeSlots)), missing: everyPart})
		}
		if parts&abi.Vacated != 0 {
			nodeSlots[slot].slot = vacated
			nodeSlots[slot] = &NodeInfo{slot: slot, missing: everyPart}
		}
		nodeSlots[slot].missing |= parts
		if parts&abi.Node != 0 {
			nodeSlots[slot].data.Node = nil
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

func (p *Pod) fetch(part abi.Part) {
	d, data := abi.NewDecoder(askForPart(abi.ObjectPart, p.id, part)), &p.data
	p.missing &^= part
	switch part {
	case abi.Meta:
		data.Name, data.Namespace, data.UID = d.Text(), d.Text(), d.Text()
		data.NodeName, data.NominatedNodeName, data.SchedulerName = d.Text(), d.Text(), d.Text()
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
		data.InitContainers, data.Containers, data.ImageVolumes = readContainers(&d), readContainers(&d), d.Texts()
	case abi.Requests:
		data.Requests = readResources(&d)
	case abi.Conditions:
		data.Conditions = make([]Condition, d.Len())
		for i := range data.Conditions {
			data.Conditions[i] = Condition{d.Text(), d.Text(), d.Text()}
		}
	case abi.Gates:
		data.SchedulingGates = d.Texts()
	}
}

func (n *Node) fetch(part abi.Part) {
	d, data := abi.NewDecoder(askForPart(abi.ObjectPart, n.id, part)), &n.data
	n.missing &^= part
	switch part {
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

func (n *NodeInfo) fetch(part abi.Part) {
	d, data := abi.NewDecoder(askForPart(abi.NodeInfoPart, uint64(n.slot), part)), &n.data
	n.missing &^= part
	switch part {
	case abi.Node:
		data.Node = readNode(d.Uint(), &d)
	case abi.Pods:
		data.Pods = readPods(&d, data.Pods)
	case abi.Requested:
		data.Requested, data.NonZeroRequested = readResources(&d), readResources(&d)
	case abi.Allocatable:
		data.Allocatable = readResources(&d)
	case abi.Images:
		data.Images = make([]Image, d.Len())
		for i := range data.Images {
			data.Images[i] = Image{NewImageName(d.Text()), d.Int(), int(d.Int())}
		}
		n.images = newImageTable(data.Images)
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

func readMap(d *abi.Decoder) map[string]string {
	n := d.Len()
	if n == 0 {
		return nil
	}
	m := make(map[string]string, n)
	for range n {
		key := d.Text()
		m[key] = d.Text()
	}
	return m
}

func readTolerations(d *abi.Decoder) []Toleration {
	tolerations := make([]Toleration, d.Len())
	seconds := make([]int64, len(tolerations))
	for i := range tolerations {
		t := &tolerations[i]
		t.Key, t.Operator, t.Value, t.Effect = d.Text(), d.Text(), d.Text(), d.Text()
		if d.Bool() {
			seconds[i], t.Seconds = d.Int(), &seconds[i]
		}
	}
	return tolerations
}

func readContainers(d *abi.Decoder) []Container {
	containers := make([]Container, d.Len())
	for i := range containers {
		containers[i] = Container{d.Text(), d.Text()}
	}
	return containers
}

func readResources(d *abi.Decoder) Resources {
	r := Resources{MilliCPU: d.Int(), Memory: d.Int(), EphemeralStorage: d.Int(), Pods: d.Int()}
	if n := d.Len(); n > 0 {
		r.Scalar = make(map[string]int64, n)
		for range n {
			name := d.Text()
			r.Scalar[name] = d.Int()
		}
	}
	return r
}

func readStatus(d *abi.Decoder) *Status {
	if code, reasons := Code(d.Uint()), d.Texts(); code != Success {
		return &Status{code, reasons}
	}
	return nil
}

func readScores(d *abi.Decoder) []NodeScore {
	scores := make([]NodeScore, d.Len())
	for i := range scores {
		scores[i] = NodeScore{d.Text(), d.Int()}
	}
	return scores
}
