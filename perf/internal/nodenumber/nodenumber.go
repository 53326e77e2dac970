// Package nodenumber is the native twin of the NodeNumber guest, written the
// way in-tree plugins are.
package nodenumber

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// Name is the plugin's name.
const Name = "NodeNumber"

const (
	matchScore              = 10
	stateKey   fwk.StateKey = "PreScore" + Name
)

// Plugin favours the nodes whose name ends in the same digit as the pod's.
type Plugin struct {
	reverse bool
}

var (
	_ fwk.PreScorePlugin = (*Plugin)(nil)
	_ fwk.ScorePlugin    = (*Plugin)(nil)
	_ fwk.SignPlugin     = (*Plugin)(nil)
)

// New is the plugin's factory. The argument {"reverse": true} favours all other nodes.
func New(_ context.Context, obj runtime.Object, _ fwk.Handle) (fwk.Plugin, error) {
	var args struct {
		Reverse bool `json:"reverse"`
	}
	if err := frameworkruntime.DecodeInto(obj, &args); err != nil {
		return nil, fmt.Errorf(`%s takes a configuration like {"reverse": true}: %w`, Name, err)
	}
	return &Plugin{reverse: args.Reverse}, nil
}

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return Name }

// digit is the last character of a name, or noDigit.
type digit byte

const noDigit digit = 0

func lastDigit(name string) digit {
	if n := len(name); n > 0 && '0' <= name[n-1] && name[n-1] <= '9' {
		return digit(name[n-1])
	}
	return noDigit
}

func (d digit) Clone() fwk.StateData { return d }

// SignPod implements fwk.SignPlugin.
func (*Plugin) SignPod(_ context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: "v1.Pod.Name.LastDigit()", Value: lastDigit(pod.Name)}}, nil
}

// PreScore implements fwk.PreScorePlugin.
func (*Plugin) PreScore(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) *fwk.Status {
	state.Write(stateKey, lastDigit(pod.Name))
	return nil
}

// Score implements fwk.ScorePlugin.
func (p *Plugin) Score(_ context.Context, state fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	data, err := state.Read(stateKey)
	if err != nil {
		return 0, fwk.AsStatus(fmt.Errorf("reading %q from the cycle state: %w", stateKey, err))
	}
	want := data.(digit)
	if match := want != noDigit && want == lastDigit(node.Node().Name); match != p.reverse {
		return matchScore, nil
	}
	return 0, nil
}

// ScoreExtensions implements fwk.ScorePlugin.
func (*Plugin) ScoreExtensions() fwk.ScoreExtensions { return nil }
