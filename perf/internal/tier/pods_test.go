package tier

import (
	"testing"
	"time"
)

func TestARoundIsWholePassesUnlessOneIsTooLong(t *testing.T) {
	for podTime, want := range map[time.Duration]int{
		70 * time.Microsecond: 4000, 400 * time.Microsecond: 1000, 3 * time.Millisecond: 1000, 4 * time.Millisecond: 75, time.Second: 20,
	} {
		if got := PodsPerRound(1000, podTime, 300*time.Millisecond); got != want {
			t.Errorf("at %s a pod: %d pods, want %d", podTime, got, want)
		}
	}
}
