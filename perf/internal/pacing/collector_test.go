package pacing

import (
	"runtime/debug"
	"testing"
)

func TestTheCollectorKeepsTheRuntimesPace(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	c := AtRuntimePace()
	c.CollectIfDue()
	allowed := c.price.Bytes
	before := Collections()
	if c.price.Wall == 0 || allowed != pacedBytes() {
		t.Fatalf("the first collection gave the price %+v, with %d bytes live", c.price, pacedBytes())
	}
	const turns, turnsPerCollection = 40, 8
	for range turns {
		inTurn := Collections()
		sink = make([]byte, allowed/turnsPerCollection)
		if Collections() != inTurn {
			t.Fatal("the runtime collected within a turn")
		}
		sink = nil
		c.CollectIfDue()
	}
	if got := Collections() - before; got < turns/turnsPerCollection-1 || got > turns/turnsPerCollection {
		t.Errorf("%d collections, want about %d", got, turns/turnsPerCollection)
	}
}

var sink []byte

func TestAFixedCollectorRunsOnlyWhenItIsDue(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	const room = 16 << 20
	c := Every(room)
	before := Collections()
	for _, want := range []uint64{0, 0, 1, 1, 1, 2} {
		sink = make([]byte, room*2/5)
		c.CollectIfDue()
		if got := Collections() - before; got != want {
			t.Fatalf("%d collections, want %d", got, want)
		}
	}
	sink = nil
}

func TestAskingWhetherACollectionIsDueMakesNoGarbage(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	if allocations := testing.AllocsPerRun(100, Every(1<<30).CollectIfDue); allocations != 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}
