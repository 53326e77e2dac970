// Command census is a test guest on Kubernetes' own types. Its PreFilter counts the running
// pods that have a service account, by k8s.Pod, or by k8s.PodField for a pod with the annotation "field".
package main

import (
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/guests/sdk/k8s"
)

func init() { sdk.Register(func([]byte, sdk.Handle) (census, error) { return census{}, nil }) }
func main() {}

var accountField = k8s.PodField(func(pod *v1.Pod) string { return pod.Spec.ServiceAccountName })

type census struct{}

func (census) PreFilter(_ *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) ([]string, *sdk.Status) {
	accountOf := func(pod *sdk.Pod) string { return k8s.Pod(pod).Spec.ServiceAccountName }
	if pod.Annotations()["field"] != "" {
		accountOf = accountField
	}
	count := 0
	for _, node := range nodes.List() {
		for _, running := range node.Pods() {
			if accountOf(running) != "" {
				count++
			}
		}
	}
	return nil, sdk.NewStatus(sdk.Unschedulable, strconv.Itoa(count))
}
