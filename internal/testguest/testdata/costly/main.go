// Command costly is a guest whose costs its configuration chooses, for tests of
// the instruments. It accepts every node, and does not sign pods.
package main

import (
	"encoding/json"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(newCostly) }
func main() {}

type costly struct {
	// PreFilterTime is spent once for each pod, and FilterTime for each node.
	PreFilterTime, FilterTime time.Duration
	// GarbageBytes are allocated for each pod.
	GarbageBytes int
	// LiveBytes are kept from the start, in small objects that the collector has to follow.
	LiveBytes int

	live    *link
	garbage []byte
}

// link takes linkBytes of the heap.
type link struct {
	next *link
	_    [linkBytes - 8]byte
}

const linkBytes = 64

func newCostly(config []byte, _ sdk.Handle) (*costly, error) {
	c := &costly{}
	if len(config) > 0 {
		if err := json.Unmarshal(config, c); err != nil {
			return nil, err
		}
	}
	for range c.LiveBytes / linkBytes {
		c.live = &link{next: c.live}
	}
	return c, nil
}

func (c *costly) PreFilter(*sdk.CycleState, *sdk.Pod, sdk.Nodes) ([]string, *sdk.Status) {
	spin(c.PreFilterTime)
	c.garbage = make([]byte, c.GarbageBytes)
	return nil, nil
}

func (c *costly) Filter(*sdk.CycleState, *sdk.Pod, *sdk.NodeInfo) *sdk.Status {
	spin(c.FilterTime)
	return nil
}

func spin(d time.Duration) {
	if d == 0 {
		return
	}
	for start := time.Now(); time.Since(start) < d; {
	}
}
