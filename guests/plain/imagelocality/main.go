// Command imagelocality is the guest of that name as a first port would be: it
// does for each node all that the in-tree plugin does, and has no batch form.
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

// SignPod implements sdk.SignPlugin.
func (*ImageLocality) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	var names []string
	for _, container := range slices.Concat(pod.InitContainers(), pod.Containers()) {
		names = append(names, normalized(container.Image))
	}
	slices.Sort(names)
	return []sdk.SignFragment{sdk.SignStrings("v1.Pod.Spec.CanonicalImageNames()", slices.Compact(names))}, nil
}

// Score implements sdk.ScorePlugin.
func (p *ImageLocality) Score(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	totalNodes := p.handle.Nodes().Len()
	var sum int64
	for _, container := range pod.InitContainers() {
		sum += weightedSize(node, container.Image, totalNodes)
	}
	for _, container := range pod.Containers() {
		sum += weightedSize(node, container.Image, totalNodes)
	}
	for _, reference := range pod.ImageVolumes() {
		sum += weightedSize(node, reference, totalNodes)
	}
	if sum <= minThreshold {
		return 0, nil
	}
	maxThreshold := maxContainerThreshold * int64(len(pod.InitContainers())+len(pod.Containers())+len(pod.ImageVolumes()))
	return sdk.MaxScore * (min(sum, maxThreshold) - minThreshold) / (maxThreshold - minThreshold), nil
}

// weightedSize is 0 for an image that the node lacks. A rare one counts for less, or its few nodes would draw every pod.
func weightedSize(node *sdk.NodeInfo, name string, totalNodes int) int64 {
	image := node.Image(sdk.NewImageName(normalized(name)))
	if image == nil {
		return 0
	}
	return int64(float64(image.Size) * (float64(image.NumNodes) / float64(totalNodes)))
}

// normalized adds the default tag to a name that has none.
func normalized(name string) string {
	if strings.LastIndexByte(name, ':') <= strings.LastIndexByte(name, '/') {
		return name + ":latest"
	}
	return name
}
