// Command imagelocality is a guest that scores as Kubernetes' in-tree
// ImageLocality does: it favours the nodes that already have a pod's images.
package main

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// Between these sizes, the second for each image, the score rises from 0 to the maximum.
const (
	minThreshold          int64 = 23 << 20
	maxContainerThreshold int64 = 1000 << 20
)

// ImageLocality is the plugin.
type ImageLocality struct{ handle sdk.Handle }

var (
	_ sdk.ScorePlugin = (*ImageLocality)(nil)
	_ sdk.SignPlugin  = (*ImageLocality)(nil)
)

// New returns the plugin.
func New(_ []byte, handle sdk.Handle) (*ImageLocality, error) { return &ImageLocality{handle}, nil }

// wanted is what Score needs of a pod's cycle.
type wanted struct {
	images     []sdk.ImageName
	totalNodes float64
}

func (w *wanted) Clone() sdk.StateData { return w }

// SignPod implements sdk.SignPlugin.
func (*ImageLocality) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	names := containerImages(pod)
	slices.Sort(names)
	return []sdk.SignFragment{sdk.SignStrings("v1.Pod.Spec.CanonicalImageNames()", slices.Compact(names))}, nil
}

// Score implements sdk.ScorePlugin.
func (p *ImageLocality) Score(state *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	w, ok := state.Data.(*wanted)
	if !ok {
		w = p.wantedBy(pod)
		state.Data = w
	}
	var sum int64
	for _, name := range w.images {
		if image := node.Image(name); image != nil {
			// A rare image counts for less, or its few nodes would draw every pod.
			sum += int64(float64(image.Size) * (float64(image.NumNodes) / w.totalNodes))
		}
	}
	if sum < minThreshold {
		return 0, nil
	}
	maxThreshold := maxContainerThreshold * int64(len(w.images))
	return sdk.MaxScore * (min(sum, maxThreshold) - minThreshold) / (maxThreshold - minThreshold), nil
}

func (p *ImageLocality) wantedBy(pod *sdk.Pod) *wanted {
	names := containerImages(pod)
	for _, reference := range pod.ImageVolumes() {
		names = append(names, normalized(reference))
	}
	w := &wanted{make([]sdk.ImageName, len(names)), float64(p.handle.Nodes().Len())}
	for i, name := range names {
		w.images[i] = sdk.NewImageName(name)
	}
	return w
}

func containerImages(pod *sdk.Pod) []string {
	names := make([]string, 0, len(pod.InitContainers())+len(pod.Containers()))
	for _, containers := range [...][]sdk.Container{pod.InitContainers(), pod.Containers()} {
		for _, container := range containers {
			names = append(names, normalized(container.Image))
		}
	}
	return names
}

// normalized adds the default tag to a name that has none.
func normalized(name string) string {
	if strings.LastIndexByte(name, ':') <= strings.LastIndexByte(name, '/') {
		return name + ":latest"
	}
	return name
}
