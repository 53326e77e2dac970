//go:build wasip1

// Command guest has functions whose work is known. It spends time by asking the
// host to advance the test's clock, or by spinning.
package main

import "runtime"

func main() {}

//go:wasmimport test spend
func spend(nanoseconds int64)

type ledger struct{ total uint64 }

var books ledger

//go:noinline
func (l *ledger) tiny() { l.total++ }

//go:noinline
func heavy() { spend(9000) }

//go:noinline
func light() { spend(1000) }

//go:wasmexport mixed
func mixed() {
	heavy()
	light()
	for range 1000 {
		books.tiny()
	}
}

//go:noinline
func yielding() {
	spend(100)
	runtime.Gosched()
	spend(200)
}

//go:wasmexport switching
func switching() {
	yielding()
	light()
}

//go:wasmexport pausing
func pausing(nanoseconds int64) { spend(nanoseconds) }

//go:noinline
func descend(depth int32) {
	if depth > 0 {
		descend(depth - 1)
	}
}

//go:wasmexport recursing
func recursing(depth int32) { descend(depth) }

//go:wasmexport failing
func failing() { spend(-1) }

//go:noinline
func spin(n int) {
	x := books.total
	for range n {
		x = x*6364136223846793005 + 1
	}
	books.total = x
}

//go:noinline
func spinLong() { spin(9000) }

//go:noinline
func spinShort() { spin(1000) }

//go:wasmexport spinning
func spinning() {
	spinLong()
	spinShort()
	for range 100 {
		books.tiny()
	}
}
