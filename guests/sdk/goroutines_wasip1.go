package sdk

import (
	"runtime"
	"strings"

	"github.com/schedbench/schedbench/guests/abi"
)

// A guest has one thread, which runs only during a call. Go switches goroutines there when
// one blocks, or allocates while the collector is at work. Left alone, a goroutine would thus
// run in the middle of some later pod's call. This file keeps the rule in the package's comment.

// maxTurns bounds the wait for a call's goroutines, since one that is blocked looks like one that has more to do.
const maxTurns = 100

// blockedGoroutines is the number that earlier calls have left behind, at most.
var blockedGoroutines int

// hasGoroutines reports whether there is any but the one that serves the host's calls.
func hasGoroutines() bool { return runtime.NumGoroutine() > 1 }

// runGoroutines ends a call. It lets those that the call has started run while its pod
// is still current, and gives a turn to any others that have since become ready.
func runGoroutines() {
	if !hasGoroutines() {
		blockedGoroutines = 0
		return
	}
	for range maxTurns {
		runtime.Gosched()
		if runtime.NumGoroutine()-1 <= blockedGoroutines {
			break
		}
	}
	blockedGoroutines = runtime.NumGoroutine() - 1
}

// sendAmongGoroutines is send for a guest in which another goroutine may be in the middle of
// a request, so it shares no buffer. If the host refuses the request, that ends only this goroutine.
func sendAmongGoroutines(request abi.Request) []byte {
	message := append(query.Buf, byte(request))
	query.Buf = nil
	for rereading {
		runtime.Gosched()
	}
	reply := exchange(abi.Try, message, nil)
	last := len(reply) - 1
	refused := reply[last] == 0
	if refused && isServing() {
		exchange(request, message[:len(message)-1], nil) // The host refuses it again, and ends the call.
	}
	if query.Buf == nil {
		query.Buf = message[:0]
	}
	if refused {
		runtime.Goexit()
	}
	return reply[:last]
}

// isServing reports whether this is the goroutine that serves the host's calls.
func isServing() bool {
	const maxDepth = 1 << 12
	callers := make([]uintptr, maxDepth)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.Function, "/sdk.serve") {
			return true
		}
		if !more {
			return false
		}
	}
}
