// Command untimed is a guest that fails only where placements are compared. It panics once ten pods in a row have not reached Reserve.
package main

import "github.com/schedbench/schedbench/guests/sdk"

func init() { sdk.Register(func([]byte, sdk.Handle) (*guest, error) { return &guest{}, nil }) }
func main() {}

type guest struct{ unreserved int }

func (g *guest) PreFilter(*sdk.CycleState, *sdk.Pod, sdk.Nodes) ([]string, *sdk.Status) {
	g.unreserved++
	if g.unreserved > 10 {
		panic("an untimed pod")
	}
	return nil, nil
}

func (g *guest) Reserve(*sdk.CycleState, *sdk.Pod, string) *sdk.Status {
	g.unreserved = 0
	return nil
}

func (*guest) Unreserve(*sdk.CycleState, *sdk.Pod, string) {}
