package machine

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestAControlGroupLowersTheUsableMemory(t *testing.T) {
	unlimited := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for want, group := range map[uint64]memlimit.Provider{1 << 30: memlimit.Limit(1 << 30), 8 << 30: unlimited} {
		if got := lesserLimit(8<<30, group); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
	if usable := UsableMemory(); usable == 0 || usable > Describe().MemoryBytes {
		t.Errorf("%d bytes of %d are usable", usable, Describe().MemoryBytes)
	}
}
