//go:build !wasip1

package sdk

import (
	"encoding/json"
	"fmt"

	"github.com/schedbench/schedbench/guests/abi"
)

// Outside wasm there is no host. Objects come from tests, and miss no part.

func register(func([]byte, Handle) (any, error)) {}

// newStatus shares nothing, since tests can run in parallel.
func newStatus(code Code, reasons []string) *Status { return &Status{code: code, reasons: reasons} }

// limitKept keeps everything, since a test's objects are few.
func limitKept(*Object) {}

func fetchField(id uint64, _ []string) Value { panic(noHost(id, 0)) }
func fetchProto(id uint64) []byte            { panic(noHost(id, abi.Proto)) }
func (p *Pod) fetch(part abi.Part)           { panic(noHost(p.id, part)) }
func (n *Node) fetch(part abi.Part)          { panic(noHost(n.id, part)) }
func (n *NodeInfo) fetch(part abi.Part)      { panic(noHost(uint64(n.slot), part)) }

func noHost(id uint64, part abi.Part) error {
	return fmt.Errorf("sdk: part %d of object %d was not given to its constructor, and there is no host to ask", part, id)
}

func jsonOf(o *Object) []byte {
	encoded, _ := json.Marshal(o.given().content.decodedJSON()) // NaN is the only value that has no JSON.
	return encoded
}

// decodedJSON is the reverse of [ValueOf].
func (v Value) decodedJSON() any {
	switch v.kind {
	case abi.BoolValue:
		return v.Bool()
	case abi.IntValue:
		return v.Int()
	case abi.FloatValue:
		return v.Float()
	case abi.StringValue:
		return v.text
	case abi.ListValue:
		return append([]any{}, convertItems(v, Value.decodedJSON)...)
	case abi.MapValue:
		fields := map[string]any{}
		for i, key := range v.keys {
			fields[key] = v.items[i].decodedJSON()
		}
		return fields
	}
	return nil
}
