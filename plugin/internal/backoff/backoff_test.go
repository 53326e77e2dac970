package backoff_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/backoff"
)

var errFault = errors.New("a fault")

// awaitCycle returns how long it takes until a cycle may begin.
func awaitCycle(t *testing.T, b *backoff.Backoff) time.Duration {
	began := time.Now()
	for err := b.BeginCycle(); err != nil; err = b.BeginCycle() {
		if !errors.Is(err, errFault) {
			t.Fatalf("%v does not wrap the fault", err)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return time.Since(began)
}

func TestTheDelayDoublesFromTheThirdFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b backoff.Backoff
		var delays []time.Duration
		for range 10 {
			b.Failed(abi.Score, errFault)
			delays = append(delays, awaitCycle(t, &b))
		}
		if got, want := fmt.Sprint(delays), "[0s 0s 100ms 200ms 400ms 800ms 1.6s 3.2s 5s 5s]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestWhatEndsARunOfFaults(t *testing.T) {
	nextCycle := func(b *backoff.Backoff) { _ = b.BeginCycle() }
	for name, c := range map[string]struct {
		failedIn abi.Op
		then     func(*backoff.Backoff)
		ends     bool
	}{
		"a cycle that has only begun":       {abi.Score, func(*backoff.Backoff) {}, false},
		"a whole cycle":                     {abi.Score, nextCycle, true},
		"a cycle whose binding may go on":   {abi.PreBind, nextCycle, false},
		"a bound pod":                       {abi.PreBind, (*backoff.Backoff).Bound, true},
		"the time until a pod is tried":     {abi.Score, func(*backoff.Backoff) { time.Sleep(15 * time.Second) }, false},
		"a minute in which no pod has come": {abi.Score, func(*backoff.Backoff) { time.Sleep(time.Minute) }, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var b backoff.Backoff
			for range 3 {
				b.Failed(c.failedIn, errFault)
				awaitCycle(t, &b)
			}
			c.then(&b)
			reported := b.Delay()
			b.Failed(c.failedIn, errFault)
			if delay := awaitCycle(t, &b); (reported == 0) != c.ends || (delay == 0) != c.ends {
				t.Errorf("after %s it reports the delay %s, and the next fault has %s", name, reported, delay)
			}
		})
	}
}
