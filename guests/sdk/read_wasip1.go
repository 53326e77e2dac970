package sdk

import "github.com/schedbench/schedbench/guests/abi"

// This file decodes the values that parts and replies are made of.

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

// fewTolerations are as many as most pods have: the two that the API server adds, and one more.
const fewTolerations = 3

var newTolerations stock[struct {
	tolerations [fewTolerations]Toleration
	seconds     [fewTolerations]int64
}]

func readTolerations(d *abi.Decoder) []Toleration {
	var tolerations []Toleration
	var seconds []int64
	switch n := d.Len(); {
	case n == 0:
		return nil
	case n <= fewTolerations:
		both := newTolerations.take()
		tolerations = both.tolerations[:n:n]
		seconds = both.seconds[:]
	default:
		tolerations = make([]Toleration, n)
		seconds = make([]int64, n)
	}
	for i := range tolerations {
		t := &tolerations[i]
		t.Key = d.Text()
		t.Operator = d.Text()
		t.Value = d.Text()
		t.Effect = d.Text()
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
		return &Status{code: code, reasons: reasons}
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

func readList[T any](d *abi.Decoder, read func(*abi.Decoder) T) []T {
	n := d.Len()
	if n == 0 {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = read(d)
	}
	return list
}

func readTime(d *abi.Decoder) int64 {
	if !d.Bool() {
		return 0
	}
	return d.Int()
}

func readSymbol(d *abi.Decoder) Symbol { return symbols.get(d.Bytes()) }

func readLabelSet(d *abi.Decoder) LabelSet {
	return readList(d, func(d *abi.Decoder) Label { return Label{readSymbol(d), readSymbol(d)} })
}

func readRequirement(d *abi.Decoder) Requirement {
	return Requirement{readSymbol(d), Operator(d.Uint()), readList(d, readSymbol)}
}

func readSelector(d *abi.Decoder) *Selector {
	if !d.Bool() {
		return nil
	}
	return &Selector{readList(d, readRequirement)}
}

func readNodeTerm(d *abi.Decoder) NodeSelectorTerm {
	return NodeSelectorTerm{readList(d, readRequirement), readList(d, readRequirement)}
}

func readNodeAffinity(d *abi.Decoder) (a NodeAffinity) {
	if d.Bool() {
		a.Required = &NodeSelector{readList(d, readNodeTerm)}
	}
	a.Preferred = readList(d, func(d *abi.Decoder) PreferredNodeTerm { return PreferredNodeTerm{d.Int(), readNodeTerm(d)} })
	return a
}

func readPodTerm(d *abi.Decoder) PodAffinityTerm {
	return PodAffinityTerm{readSelector(d), readList(d, readSymbol), readSelector(d), readSymbol(d)}
}

func readPodAffinity(d *abi.Decoder) PodAffinity {
	return PodAffinity{
		readList(d, readPodTerm),
		readList(d, func(d *abi.Decoder) PreferredPodTerm { return PreferredPodTerm{d.Int(), readPodTerm(d)} }),
	}
}

func readSpreadConstraint(d *abi.Decoder) SpreadConstraint {
	return SpreadConstraint{
		TopologyKey: readSymbol(d), MaxSkew: int(d.Int()), MinDomains: int(d.Int()),
		DoNotSchedule: d.Bool(), HonorNodeAffinity: d.Bool(), HonorTaints: d.Bool(),
		Selector: readSelector(d), MatchLabelKeys: readList(d, readSymbol),
	}
}

func readQuantities(d *abi.Decoder) ResourceList {
	return readList(d, func(d *abi.Decoder) Quantity { return Quantity{d.Text(), d.Int()} })
}

func readContainerResources(d *abi.Decoder) ContainerResources {
	return ContainerResources{d.Bool(), readQuantities(d)}
}

func readPodResources(d *abi.Decoder) PodResources {
	return PodResources{
		InitContainers: readList(d, readContainerResources), Containers: readList(d, readContainerResources),
		Pod: readQuantities(d), Overhead: readQuantities(d),
	}
}

func readPort(d *abi.Decoder) Port {
	return Port{d.Text(), d.Bool(), d.Text(), d.Text(), int32(d.Int()), int32(d.Int())}
}

func readHostPort(d *abi.Decoder) HostPort { return HostPort{d.Text(), d.Text(), int32(d.Int())} }

// readValue copies each string, so that what is kept of a large value does not hold on to all of it.
func readValue(d *abi.Decoder) Value {
	v := Value{kind: abi.ValueKind(d.Uint())}
	switch v.kind {
	case abi.BoolValue, abi.FloatValue:
		v.number = int64(d.Uint())
	case abi.IntValue:
		v.number = d.Int()
	case abi.StringValue:
		v.text = string(d.Bytes())
	case abi.ListValue:
		v.items = readList(d, readValue)
	case abi.MapValue:
		v.keys = make([]string, d.Len())
		v.items = make([]Value, len(v.keys))
		for i := range v.keys {
			v.keys[i] = string(d.Bytes())
			v.items[i] = readValue(d)
		}
	}
	return v
}
