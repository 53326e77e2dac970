package job

import (
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schedbench/schedbench/internal/awake"
)

// tickInterval is rare enough not to disturb a measurement.
const tickInterval = time.Second

// Reporter sends a worker's events.
type Reporter struct {
	mu      sync.Mutex
	encoder *json.Encoder
	last    time.Time
	// named is set while the supervisor takes one arm to be running.
	named bool
	// pausedBefore is [awake.Paused] at the start of the job.
	pausedBefore time.Duration
	streaks      streaks
}

// NewReporter returns a reporter that writes to w.
func NewReporter(w io.Writer) *Reporter {
	return &Reporter{encoder: json.NewEncoder(w), pausedBefore: awake.Paused(), streaks: streaks{byArm: map[string]streak{}}}
}

// Step says that the work has advanced to what note describes. arm may be empty.
func (r *Reporter) Step(arm, note string) { r.Send(Event{Arm: arm, Note: note, Moved: true}) }

// Tick is a [Reporter.Step] of no single arm, cheap enough for an inner loop.
func (r *Reporter) Tick(note string) {
	r.mu.Lock()
	due := r.named || time.Since(r.last) >= tickInterval
	r.mu.Unlock()
	if due {
		r.Step("", note)
	}
}

// Send writes an event. If the supervisor is gone, the process ends.
func (r *Reporter) Send(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last = time.Now()
	r.named = e.Arm != ""
	if err := r.encoder.Encode(e); err != nil {
		panic("reporting to the supervisor: " + err.Error())
	}
}

// Exit sends a job's result or failure and ends the process. It can be called from any
// goroutine, so that a failure need not wait for a cluster to shut down.
func (r *Reporter) Exit(result *Result, err error) {
	if err != nil {
		result = &Result{Failure: AsFailure(err)}
	}
	if result != nil {
		result.Paused = awake.Paused() > r.pausedBefore
	}
	r.Send(Event{Result: result})
	os.Exit(0)
}
