package point

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryPointIsFoundByItsName(t *testing.T) {
	for p := range Count {
		if got, ok := Parse(p.String()); !ok || got != p || p.String() == "" {
			t.Errorf("point %d is called %q, which parses as %d", p, p, got)
		}
	}
}

func TestGuestsMayRunEverywhereButBind(t *testing.T) {
	const want = "PreEnqueue QueueSort PreFilter Filter PostFilter PreScore Score NormalizeScore Reserve Permit PreBind PostBind"
	if got := strings.Join(Benchmarked(), " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSortPutsUnknownNamesBeforeTheAttempt(t *testing.T) {
	names := []string{"Attempt", "PlacementScore", "Score", "PlacementGenerate", "Unreserve", "SignPod"}
	Sort(names)
	if want := []string{"SignPod", "Score", "Unreserve", "PlacementGenerate", "PlacementScore", "Attempt"}; !slices.Equal(names, want) {
		t.Errorf("got %v", names)
	}
}

func TestAllHasEveryPointOnce(t *testing.T) {
	all := All()
	slices.Sort(all)
	if len(slices.Compact(all)) != int(Count) || len(All()) != int(Count) {
		t.Errorf("got %v", All())
	}
}

func TestTheQueueIsSortedBeforeAPodIsFiltered(t *testing.T) {
	names := []string{"Attempt", "PreFilter", "QueueSort", "PreEnqueue"}
	Sort(names)
	if want := []string{"PreEnqueue", "QueueSort", "PreFilter", "Attempt"}; !slices.Equal(names, want) {
		t.Errorf("got %v", names)
	}
}
