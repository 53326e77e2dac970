package rewrite

import (
	"bytes"
	"slices"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file speeds up Go's memeqbody, which is behind every == on strings and every lookup
// of one in a map, and compares a byte at a time. It is known by its code, not by its name.
// Its parameters are two addresses and a length, all i64, and its result is 1 if the bytes are equal.

var (
	ifSameAddress = []byte{
		0x20, 0, 0x20, 1, 0x51, 0x04, 0x40, 0x42, 1, 0x0f, 0x0b, // if a == b, return 1
	}
	byteLoop = []byte{
		0x03, 0x40, // loop
		0x20, 2, 0x50, 0x04, 0x40, 0x42, 1, 0x0f, 0x0b, // if length == 0, return 1
		0x20, 0, 0xa7, 0x31, 0, 0, 0x20, 1, 0xa7, 0x31, 0, 0, // i64.load8_u at a and at b
		0x52, 0x04, 0x40, 0x42, 0, 0x0f, 0x0b, // if they differ, return 0
		0x20, 0, 0x42, 1, 0x7c, 0x21, 0, // a += 1
		0x20, 1, 0x42, 1, 0x7c, 0x21, 1, // b += 1
		0x20, 2, 0x42, 1, 0x7d, 0x21, 2, // length -= 1
		0x0c, 0, 0x0b, 0x00, 0x00, 0x0b, // repeat; end
	}
	wordLoop = []byte{
		0x03, 0x40, // loop
		0x20, 2, 0x42, 8, 0x5a, 0x04, 0x40, // if length >= 8
		0x20, 0, 0xa7, 0x29, 0, 0, 0x20, 1, 0xa7, 0x29, 0, 0, // i64.load at a and at b
		0x52, 0x04, 0x40, 0x42, 0, 0x0f, 0x0b, // if they differ, return 0
		0x20, 0, 0x42, 8, 0x7c, 0x21, 0, // a += 8
		0x20, 1, 0x42, 8, 0x7c, 0x21, 1, // b += 8
		0x20, 2, 0x42, 8, 0x7d, 0x21, 2, // length -= 8
		0x0c, 1, 0x0b, 0x0b, // repeat; end
	}
)

// compareByWords leaves only the last few bytes to the loop that was there. It reads
// no byte beyond the length, so the result is the same for any range within the memory.
func compareByWords(m *wasmbin.Module) {
	byBytes := slices.Concat(ifSameAddress, byteLoop)
	for i, f := range m.Functions {
		if bytes.Equal(f.Code, byBytes) {
			m.Functions[i].Code = slices.Concat(ifSameAddress, wordLoop, byteLoop)
		}
	}
}
