// Command nodenumber is the smallest useful guest, and shows the bare cost of
// wasm. It favours the nodes whose name ends in the same digit as the pod's.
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
	_ sdk.PreScorePlugin   = (*NodeNumber)(nil)
	_ sdk.BatchScorePlugin = (*NodeNumber)(nil)
	_ sdk.SignPlugin       = (*NodeNumber)(nil)

	noPreScore = sdk.NewStatus(sdk.Error, "NodeNumber must be enabled at PreScore too")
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
	if n := len(name); n > 0 && name[n-1]-'0' <= 9 {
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

// ScoreBatch implements sdk.BatchScorePlugin.
func (p *NodeNumber) ScoreBatch(state *sdk.CycleState, _ *sdk.Pod, batch *sdk.Batch) *sdk.Status {
	want, ok := state.Data.(digit)
	if !ok {
		return noPreScore
	}
	for i, node := range batch.Nodes() {
		if match := want != noDigit && want == lastDigit(node.Node().Name()); match != p.Reverse {
			batch.SetScore(i, matchScore)
		}
	}
	return nil
}
