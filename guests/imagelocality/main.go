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
	_ sdk.BatchScorePlugin = (*ImageLocality)(nil)
	_ sdk.SignPlugin       = (*ImageLocality)(nil)
)

// New returns the plugin.
func New(_ []byte, handle sdk.Handle) (*ImageLocality, error) { return &ImageLocality{handle}, nil }

// SignPod implements sdk.SignPlugin.
func (*ImageLocality) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	names := containerImages(pod)
	slices.Sort(names)
	return []sdk.SignFragment{sdk.SignStrings("v1.Pod.Spec.CanonicalImageNames()", slices.Compact(names))}, nil
}

// ScoreBatch implements sdk.BatchScorePlugin.
func (p *ImageLocality) ScoreBatch(_ *sdk.CycleState, pod *sdk.Pod, batch *sdk.Batch) *sdk.Status {
	wanted := wantedImages(pod)
	totalNodes := float64(p.handle.Nodes().Len())
	maxThreshold := maxContainerThreshold * int64(len(wanted))
	for i, node := range batch.Nodes() {
		var sum int64
		for _, name := range wanted {
			if image := node.Image(name); image != nil {
				// A rare image counts for less, or its few nodes would draw every pod.
				sum += int64(float64(image.Size) * (float64(image.NumNodes) / totalNodes))
			}
		}
		if sum > minThreshold {
			batch.SetScore(i, sdk.MaxScore*(min(sum, maxThreshold)-minThreshold)/(maxThreshold-minThreshold))
		}
	}
	return nil
}

func wantedImages(pod *sdk.Pod) []sdk.ImageName {
	names := containerImages(pod)
	for _, reference := range pod.ImageVolumes() {
		names = append(names, normalized(reference))
	}
	wanted := make([]sdk.ImageName, len(names))
	for i, name := range names {
		wanted[i] = sdk.NewImageName(name)
	}
	return wanted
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
