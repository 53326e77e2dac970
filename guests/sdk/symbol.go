package sdk

import (
	"maps"
	"sync"
	"weak"
)

// Symbol is a string of which there is one copy, so that == and a map's lookup
// need only its address. WebAssembly hashes and compares strings a byte at a time.
// The zero Symbol differs from that of every string.
type Symbol struct{ text *string }

// NewSymbol returns the symbol of text. It costs a map's lookup, so call it once for a pod, not for each node.
func NewSymbol(text string) Symbol { return symbols.get([]byte(text)) }

func (s Symbol) String() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// MarshalText lets encoding/json write the symbol as its string.
func (s Symbol) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// symbolTable is what package unique does, without its goroutine for cleaning up:
// a guest's goroutines stand still between calls, and get no turn during a short one.
type symbolTable struct {
	// mu is for tests, which can run in parallel.
	mu     sync.Mutex
	byText map[string]weak.Pointer[string]
	// sweepAt is the size at which the symbols that are no longer used are next taken out.
	sweepAt int
}

const firstSweep = 1 << 10

var symbols = symbolTable{byText: map[string]weak.Pointer[string]{}, sweepAt: firstSweep}

func (t *symbolTable) get(text []byte) Symbol {
	t.mu.Lock()
	kept := t.byText[string(text)].Value()
	if kept == nil {
		kept = t.add(string(text))
	}
	t.mu.Unlock()
	return Symbol{kept}
}

func (t *symbolTable) add(text string) *string {
	if len(t.byText) >= t.sweepAt {
		maps.DeleteFunc(t.byText, func(_ string, p weak.Pointer[string]) bool { return p.Value() == nil })
		t.sweepAt = max(firstSweep, 2*len(t.byText))
	}
	t.byText[text] = weak.Make(&text)
	return &text
}
