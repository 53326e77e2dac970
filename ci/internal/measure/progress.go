package measure

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

// progressInterval is how long a run goes on before the user hears of it again.
var progressInterval = 5 * time.Second

// watch says how far the run in the folder dir has come, now and every so often until stop is called.
func (t turn) watch(progress io.Writer, dir string, verifies bool) (stop func()) {
	fmt.Fprintf(progress, "%s: %s\n", t.Batch, t.stage(dir, verifies))
	began := time.Now()
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticks := time.NewTicker(progressInterval)
		defer ticks.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticks.C:
				fmt.Fprintf(progress, "%s: %s, after %.0f s\n", t.Batch, t.stage(dir, verifies), time.Since(began).Seconds())
			}
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}

// stage says what the run is doing, by what it has stored.
func (t turn) stage(dir string, verifies bool) string {
	finished := 0
	verified := false
	// There is no folder until the guests are loaded.
	if f, err := results.OpenFolder(dir); err == nil {
		planned := len(f.Run.Finished) + f.Run.Missing()
		finished = t.rounds * len(f.Run.Finished) / max(planned, 1)
		verified = len(f.Run.Finished) > 0 || f.Run.Verification.Answers > 0
	}
	switch {
	case verifies && !verified:
		return "verifying that the answers agree"
	case t.Profiles && finished == t.rounds:
		return "profiles"
	}
	return fmt.Sprintf("round %d of %d", t.done+min(finished+1, t.rounds), t.Rounds)
}
