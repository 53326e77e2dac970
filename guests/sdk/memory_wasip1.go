package sdk

import (
	"runtime"
	"unsafe"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file is the boundary with the host, and the only one that uses unsafe.
// Every buffer whose address the host gets is on the heap, which does not move.

var (
	inbox []byte
	// query and answer are a request to the host and its reply.
	query  = abi.Encoder{Buf: make([]byte, 0, 4096)}
	answer = make([]byte, 4096)
	// rereading is set while a reply that did not fit waits at the host, where the next would replace it.
	rereading bool
)

// writeBarrier is the runtime's, which keeps it open to linkname (go.dev/issue/67401).
//
//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier struct{ enabled bool }

//go:wasmimport schedbench/v1 request
func hostRequest(request uint32, message unsafe.Pointer, length uint32, buffer unsafe.Pointer, limit uint32) uint32

//go:wasmimport schedbench/v1 reread
func hostReread(buffer unsafe.Pointer)

//go:wasmexport schedbench_v1_inbox
func growInbox(size uint32) unsafe.Pointer {
	inbox = make([]byte, size)
	return unsafe.Pointer(&inbox[0])
}

//go:wasmexport schedbench_v1_call
func call(op, length uint32) uint64 {
	serve(abi.Op(op), inbox[:length])
	runGoroutines()
	if writeBarrier.enabled {
		// The collector is marking, which slows every write of a pointer many times over. With one thread and no
		// preemption, its worker runs only when given a turn; without that, a guest is marking for half its life.
		runtime.Gosched()
	}
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(reply.Buf))))<<32 | uint64(len(reply.Buf))
}

// send makes a request of what is in query. The reply lasts until the next one.
func send(request abi.Request) []byte {
	if hasGoroutines() {
		return sendAmongGoroutines(request)
	}
	message := query.Buf
	query.Reset()
	reply := exchange(request, message, answer)
	if cap(reply) > len(answer) {
		answer = reply[:cap(reply)]
	}
	return reply
}

// exchange makes a request, and returns the reply in buffer, or in a new one if it does not fit.
func exchange(request abi.Request, message, buffer []byte) []byte {
	n := int(hostRequest(uint32(request), unsafe.Pointer(unsafe.SliceData(message)), uint32(len(message)), unsafe.Pointer(unsafe.SliceData(buffer)), uint32(len(buffer))))
	if n > len(buffer) {
		rereading = true
		buffer = make([]byte, 2*n)
		rereading = false
		hostReread(unsafe.Pointer(&buffer[0]))
	}
	return buffer[:n]
}

// splitRuns returns the runs at the start of a message, in place, and the rest of it.
func splitRuns(message []byte) (runs []run, rest []byte) {
	n := *(*uint32)(unsafe.Pointer(&message[0]))
	rest = message[4+8*n:]
	return unsafe.Slice((*run)(unsafe.Pointer(&message[4])), n), rest
}

// bytesOf returns numbers as they lie in memory, which in wasm is little-endian.
func bytesOf[T uint32 | int64](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(T(0))))
}

// identical reports whether two strings are the same bytes in memory. Unlike ==, it needs no call.
func identical(a, b string) bool {
	return unsafe.StringData(a) == unsafe.StringData(b) && len(a) == len(b)
}

// shortText is the longest string that [shortString] makes.
const shortText = 192

var newTexts stock[[shortText]byte]

// shortString is string(b), from a stock.
func shortString(b []byte) string {
	buffer := newTexts.take()
	return unsafe.String(&buffer[0], copy(buffer[:], b))
}
