// Package k8s gives a guest the real Kubernetes types, so that in-tree code
// ports with few changes. It makes a guest about ten times as large. A node is
// decoded once and kept until it changes; a pod is decoded once in its cycle.
package k8s

import (
	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/guests/sdk"
)

// Pod returns the whole pod, which must not be changed, or nil for nil. Only some thousand
// pods fit in a guest's memory like that, so read those that run on nodes with [PodField].
func Pod(pod *sdk.Pod) *v1.Pod {
	if pod == nil {
		return nil
	}
	return must(sdk.Decode[v1.Pod](&pod.Object))
}

// PodField returns a function that gives what pick reads from a pod. It decodes each pod
// once, and keeps only that value. Put it in a package's variable:
//
//	var volumesOf = k8s.PodField(func(pod *v1.Pod) []v1.Volume { return pod.Spec.Volumes })
//
// A pointer into the pod, such as &pod.Spec, would keep all of it.
func PodField[V any](pick func(*v1.Pod) V) func(*sdk.Pod) V {
	field := sdk.NewField(pick)
	return func(pod *sdk.Pod) V { return must(field.Of(&pod.Object)) }
}

// Node returns the whole node, which must not be changed, or nil for nil.
func Node(node *sdk.Node) *v1.Node {
	if node == nil {
		return nil
	}
	return must(sdk.Decode[v1.Node](&node.Object))
}

// must is for protobuf that Kubernetes' own code has written.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
