//go:build !wasip1

package sdk

import (
	"fmt"

	"github.com/schedbench/schedbench/guests/abi"
)

// Outside wasm there is no host. Objects come from tests, and miss no part.

func register(func([]byte, Handle) (any, error)) {}

// newStatus shares nothing, since tests can run in parallel.
func newStatus(code Code, reasons []string) *Status { return &Status{code: code, reasons: reasons} }

// limitKept keeps everything, since a test's objects are few.
func limitKept(*Object) {}

func fetchProto(id uint64) []byte       { panic(noHost(id, abi.Proto)) }
func (p *Pod) fetch(part abi.Part)      { panic(noHost(p.id, part)) }
func (n *Node) fetch(part abi.Part)     { panic(noHost(n.id, part)) }
func (n *NodeInfo) fetch(part abi.Part) { panic(noHost(uint64(n.slot), part)) }

func noHost(id uint64, part abi.Part) error {
	return fmt.Errorf("sdk: part %d of object %d was not given to its constructor, and there is no host to ask", part, id)
}
