package scheduler

import (
	"testing"
	"time"

	"github.com/schedbench/schedbench/perf/internal/observe"
)

// turnOf is one arm's reply to a turn, with its times in milliseconds.
func turnOf(cores int, took, cpu, waited time.Duration) []*reply {
	return []*reply{{
		Cores: cores, Took: took * time.Millisecond, Used: observe.Process{CPU: cpu * time.Millisecond},
		interference: interference{waited: waited * time.Millisecond},
	}}
}

func TestOnlyInterferenceFromOutsideDisturbsATurn(t *testing.T) {
	for name, tc := range map[string]struct {
		turn      []*reply
		disturbed bool
	}{
		"quiet":                                 {turnOf(1, 8, 8, 0), false},
		"a slow pod":                            {turnOf(1, 900, 900, 0), false},
		"a plugin that sleeps":                  {turnOf(1, 900, 8, 0), false},
		"threads that wait for each other":      {turnOf(1, 16, 16, 8), false},
		"another process on the core":           {turnOf(1, 16, 8, 8), true},
		"another process on one of two cores":   {turnOf(2, 8, 8, 6), true},
		"a brief interruption of a longer turn": {turnOf(1, 100, 98, 2), false},
		"a stop":                                {[]*reply{{interference: interference{stopped: true}}}, true},
	} {
		if got := new(referee).disturbed(tc.turn); got != tc.disturbed {
			t.Errorf("%s: disturbed is %t", name, got)
		}
	}
}

func TestAMachineThatIsAlwaysBusyDisturbsOnlyWhenItIsUnusuallySo(t *testing.T) {
	var f referee
	usual := turnOf(1, 16, 8, 8)
	f.count(usual)
	if f.disturbed(usual) || !f.disturbed(turnOf(1, 108, 8, 100)) {
		t.Errorf("with %+v, the usual loss disturbs or a long one does not", f)
	}
}
