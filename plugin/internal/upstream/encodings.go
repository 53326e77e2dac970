package upstream

import (
	"encoding/json"
	"sync"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// encodings caches the protobuf of each node and the JSON of its images, until they change.
type encodings struct {
	mu sync.Mutex
	// A name moves from old to recent when it is used. Each time recent has grown
	// to twice the cluster's size it becomes old, and so deleted nodes drop out.
	recent, old map[string]*encodedNode
	clusterSize int
}

type encodedNode struct {
	node  *v1.Node
	proto []byte

	// images is the JSON for this generation of this NodeInfo.
	info       fwk.NodeInfo
	generation int64
	images     []byte
}

// minEncodings is the size up to which nothing is dropped.
const minEncodings = 64

func (e *encodings) resize(clusterSize int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clusterSize = clusterSize
}

func (e *encodings) entry(name string) *encodedNode {
	entry := e.recent[name]
	if entry != nil {
		return entry
	}
	entry = e.old[name]
	if entry == nil {
		entry = &encodedNode{}
	}
	if e.recent == nil || len(e.recent) >= max(2*e.clusterSize, minEncodings) {
		e.old = e.recent
		e.recent = map[string]*encodedNode{}
	}
	e.recent[name] = entry
	return entry
}

func (e *encodings) proto(node *v1.Node) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	entry := e.entry(node.Name)
	if entry.node != node {
		entry.proto = must(node.Marshal())
		entry.node = node
	}
	return entry.proto
}

func (e *encodings) images(info fwk.NodeInfo) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	entry := e.entry(info.Node().Name)
	if entry.info != info || entry.generation != info.GetGeneration() {
		type summary struct{ Size, NumNodes int64 }
		states := make(map[string]summary, len(info.GetImageStates()))
		for name, state := range info.GetImageStates() {
			states[name] = summary{state.Size, int64(state.NumNodes)}
		}
		entry.images = must(json.Marshal(states))
		entry.info = info
		entry.generation = info.GetGeneration()
	}
	return entry.images
}

// must is for host functions, in which a panic ends the guest's call with an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
