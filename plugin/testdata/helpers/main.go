// Command helpers is the guest through which tests call the SDK's helpers. Its Filter rejects every node, with
// the answer to the pod's question as the reason. Its configuration may name a feature gate to ask for at start-up.
package main

import (
	"strconv"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/plugin/testdata/helpers/answers"
)

func init() { sdk.Register(construct) }
func main() {}

type helpers struct{ handle sdk.Handle }

func construct(config []byte, handle sdk.Handle) (*helpers, error) {
	if len(config) > 0 {
		handle.FeatureEnabled(string(config))
	}
	return &helpers{handle}, nil
}

func (h *helpers) Filter(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if gate, ok := pod.Annotations()["gate"]; ok {
		return sdk.NewStatus(sdk.Unschedulable, strconv.FormatBool(h.handle.FeatureEnabled(gate)))
	}
	return sdk.NewStatus(sdk.Unschedulable, answers.For(pod, node.Node()))
}
