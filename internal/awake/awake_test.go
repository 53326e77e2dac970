package awake

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestOnlyLongGapsArePauses(t *testing.T) {
	now := time.Unix(0, 0)
	c := clock{last: now}
	for _, step := range []struct{ gap, paused time.Duration }{
		{beat, 0}, {3 * beat, 0}, {20 * time.Second, 20 * time.Second}, {beat, 20 * time.Second}, {time.Second, 21 * time.Second},
	} {
		now = now.Add(step.gap)
		if got := c.read(now); got != step.paused {
			t.Errorf("after a gap of %s the pauses are %s, want %s", step.gap, got, step.paused)
		}
	}
}

func TestATimeoutGivesItsCause(t *testing.T) {
	late := errors.New("late")
	ctx, cancel := WithTimeoutCause(t.Context(), time.Millisecond, late)
	defer cancel()
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, late) {
		t.Errorf("the cause is %v", cause)
	}
}
