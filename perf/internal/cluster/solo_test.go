package cluster

import (
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/testcase"
)

// failure runs f, and returns the error with which it ended the sample.
func failure(f func(fail func(error))) (cause string) {
	defer func() {
		if err, ok := recover().(error); ok {
			cause = err.Error()
		}
	}()
	f(func(err error) { panic(err) })
	return ""
}

func TestAnUnboundMeasuredPodFailsTheSample(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for the missing pod")
	}
	cause := failure(func(fail func(error)) {
		s := &solo{planned: []testcase.Phase{{Namespaces: []string{"measured"}, Pods: 2}}, arms: &arms{all: []*observe.Arm{{}}}, fail: fail}
		s.startPhase()
		for _, namespace := range []string{"measured", "other"} {
			s.bound(&v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}})
		}
		s.stopPhase()
	})
	if cause != "only 1 of the 2 measured pods were bound" {
		t.Errorf("the sample ended with %q", cause)
	}
}

func TestSeveralPhasesCountEachDurationOnce(t *testing.T) {
	at := func(ms int) time.Time { return time.UnixMilli(int64(ms)) }
	var (
		phases       []*phase
		observations []observe.Observation
	)
	// pod adds what the scheduler reports of a pod that it binds at ms.
	pod := func(uid types.UID, ms int, took time.Duration) {
		observations = append(observations,
			observe.Observation{Series: observe.Scheduling, Pod: uid, Start: at(ms - 5), Took: took},
			observe.Observation{Series: "Filter", Start: at(ms - 5), Took: took},
			observe.Observation{Series: "PostBind", Start: at(ms + 1), Took: took})
	}
	for i, uid := range []types.UID{"a", "b", "c"} {
		start := 1000 * i
		phases = append(phases, &phase{
			stretch:  stretch{start: at(start), end: at(start + 100), binds: []time.Time{at(start + 100)}},
			measured: map[types.UID]bool{uid: true}, stopped: at(start + 200),
		})
		pod(uid, start+100, time.Millisecond)
		pod("between-"+uid, start+500, time.Hour)
	}
	observations = append(observations, observe.Observation{Series: observe.Scheduling, Pod: "pending", Start: at(50), Took: time.Hour})

	sample, err := tallyPhases(phases, func(visit func(observe.Observation)) {
		for _, o := range observations {
			visit(o)
		}
	}).sample(&observe.Arm{}, pacing.Price{})
	if err != nil || len(sample.Points) != 2 {
		t.Fatalf("got the points %v, and %v", sample.Points, err)
	}
	for _, l := range append(sample.Points, *sample.Scheduling) {
		if l.Count != len(phases) || l.Mean != float64(time.Millisecond) {
			t.Errorf("%s has %d durations of %g ns, want one of 1 ms for each phase", l.Point, l.Count, l.Mean)
		}
	}
	if want := []time.Duration{100 * time.Millisecond, 200 * time.Millisecond, 300 * time.Millisecond}; !slices.Equal(sample.BindTimes, want) {
		t.Errorf("the bind times are %v, want %v", sample.BindTimes, want)
	}
	assertValue(t, sample, results.UnitThroughput, 10)
}
