// Command nodenumber is the guest of that name as a first port would be: it does
// for each node all that the compiled plugin does, and has no batch form.
package main

import (
	"encoding/json"
	"fmt"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

const matchScore = 10

// NodeNumber is the plugin and its configuration.
type NodeNumber struct {
	// Reverse favours all the other nodes.
	Reverse bool `json:"reverse"`
}

var (
	_ sdk.PreScorePlugin = (*NodeNumber)(nil)
	_ sdk.ScorePlugin    = (*NodeNumber)(nil)
	_ sdk.SignPlugin     = (*NodeNumber)(nil)
)

// New returns the plugin.
func New(config []byte, _ sdk.Handle) (*NodeNumber, error) {
	p := &NodeNumber{}
	if len(config) > 0 {
		if err := json.Unmarshal(config, p); err != nil {
			return nil, fmt.Errorf(`NodeNumber takes a configuration like {"reverse": true}: %w`, err)
		}
	}
	return p, nil
}

// digit is the last character of a name, or noDigit.
type digit byte

const noDigit digit = 0

func lastDigit(name string) digit {
	if n := len(name); n > 0 && '0' <= name[n-1] && name[n-1] <= '9' {
		return digit(name[n-1])
	}
	return noDigit
}

func (d digit) Clone() sdk.StateData { return d }

// SignPod implements sdk.SignPlugin.
func (*NodeNumber) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignInt("v1.Pod.Name.LastDigit()", int64(lastDigit(pod.Name())))}, nil
}

// PreScore implements sdk.PreScorePlugin.
func (*NodeNumber) PreScore(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	state.Data = lastDigit(pod.Name())
	return nil
}

// Score implements sdk.ScorePlugin.
func (p *NodeNumber) Score(state *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	want, ok := state.Data.(digit)
	if !ok {
		return 0, sdk.NewStatus(sdk.Error, "NodeNumber must be enabled at PreScore too")
	}
	if match := want != noDigit && want == lastDigit(node.Node().Name()); match != p.Reverse {
		return matchScore, nil
	}
	return 0, nil
}
