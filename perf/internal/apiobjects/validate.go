package apiobjects

import (
	"cmp"
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/capabilities"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
)

// AllowPrivileged has this process's API server accept privileged containers, as
// those of real clusters do. It has to be called before the server starts.
func AllowPrivileged() { capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true}) }

// ValidatePod returns the API server's complaints about a pod that was admitted.
func ValidatePod(admitted *v1.Pod) (field.ErrorList, error) {
	var pod core.Pod
	err := corev1.Convert_v1_Pod_To_core_Pod(admitted.DeepCopy(), &pod, nil)
	if pod.Name == "" && pod.GenerateName != "" {
		pod.Name = pod.GenerateName + "x"
	}
	return podregistry.Strategy.Validate(context.Background(), &pod), err
}

// ValidateNode does the same for a node.
func ValidateNode(admitted *v1.Node) (field.ErrorList, error) {
	var node core.Node
	err := corev1.Convert_v1_Node_To_core_Node(admitted, &node, nil)
	node.Name = cmp.Or(node.Name, node.GenerateName+"x")
	return corevalidation.ValidateNode(&node), err
}
