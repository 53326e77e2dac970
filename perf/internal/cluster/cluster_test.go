package cluster

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

func TestJournalKeepsWhatTheHistogramsLose(t *testing.T) {
	j := newJournal()
	if err := j.listen(); err != nil {
		t.Fatal(err)
	}
	// All of these lie in the histograms' first buckets.
	want := []time.Duration{time.Microsecond, 1050 * time.Nanosecond, 37 * time.Microsecond}
	permit := metrics.FrameworkExtensionPointDuration.WithLabelValues(metrics.Permit, "Success", "test")
	for _, d := range want {
		permit.Observe(d.Seconds())
		metrics.SchedulingAlgorithmLatency.Observe(d.Seconds())
		metrics.PodScheduled("test", d.Seconds())
		metrics.PodUnschedulable("test", d.Seconds())
	}
	got := map[string][]time.Duration{}
	j.between(time.Time{}, time.Now(), got)
	for _, series := range []string{metrics.Permit, algorithmSeries, results.PointAttempt} {
		if !slices.Equal(got[series], want) {
			t.Errorf("%s has %v, want %v", series, got[series], want)
		}
	}
	if n := j.unschedulableAttempts(); n != len(want) {
		t.Errorf("%d unschedulable attempts, want %d", n, len(want))
	}
	if count, err := testutil.GetHistogramMetricCount(permit); err != nil || count != uint64(len(want)) {
		t.Errorf("the scheduler's own histogram counted %d: %v", count, err)
	}
}

func TestSummaryCoversOnlyTheMeasuredPhases(t *testing.T) {
	epoch := time.Now()
	at := func(ms int) time.Time { return epoch.Add(time.Duration(ms) * time.Millisecond) }
	j := &journal{observations: []observation{
		{metrics.Bind, at(900), time.Hour}, // a warm-up pod's, which ends within the phase
		{metrics.Bind, at(1050), 10}, {algorithmSeries, at(1010), 100},
		{metrics.Bind, at(1450), 20}, {algorithmSeries, at(1410), 300},
		{metrics.Bind, at(1600), time.Hour}, // after the last bind
		{metrics.Bind, at(5100), 30}, {algorithmSeries, at(5010), 200},
	}}
	phases := []*phase{
		{start: at(1000), binds: []time.Time{at(1100), at(1500)}, before: counters{cpu: 5000, bytes: 10, objects: 1}, after: counters{cpu: 5600, bytes: 40, objects: 4}},
		{start: at(5000), binds: []time.Time{at(5250)}, before: counters{cpu: 9000, bytes: 90, objects: 9}, after: counters{cpu: 9300, bytes: 120, objects: 12}},
	}
	sample, err := summarize(phases, j, &subject{})
	if err != nil {
		t.Fatal(err)
	}
	want := []results.Value{
		{Value: 4, Unit: results.UnitThroughput}, {Value: 300, Unit: results.UnitCPUPerPod}, {Value: 200, Unit: results.UnitAlgorithmPerPod},
		{Value: 20, Unit: results.UnitBytesPerPod}, {Value: 2, Unit: results.UnitAllocsPerPod},
	}
	if !slices.Equal(sample.Values, want) {
		t.Errorf("values %v, want %v", sample.Values, want)
	}
	if want := []time.Duration{100 * time.Millisecond, 500 * time.Millisecond, 750 * time.Millisecond}; !slices.Equal(sample.BindTimes, want) {
		t.Errorf("bind times %v, want %v", sample.BindTimes, want)
	}
	if len(sample.Points) != 1 || sample.Points[0].Count != 3 || sample.Points[0].Mean != 20 {
		t.Errorf("points %+v, want three binds with a mean of 20", sample.Points)
	}
}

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
	cause := failure(func(fail func(error)) {
		r := &recorder{planned: []workload.Phase{{Namespaces: []string{"measured"}, Pods: 2}}, subject: &subject{}, fail: fail}
		r.startPhase()
		for _, namespace := range []string{"measured", "other"} {
			r.PostBind(context.Background(), nil, &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}, "node")
		}
		r.stopPhase()
	})
	if cause != "only 1 of the 2 measured pods were bound" {
		t.Errorf("the sample ended with %q", cause)
	}
}

func TestAFailedExtenderRequestFailsTheSample(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := scheduler.NewHTTPExtender(&config.Extender{URLPrefix: server.URL, PrioritizeVerb: "prioritize", Weight: 1})
	if err != nil {
		t.Fatal(err)
	}
	cause := failure(func(fail func(error)) {
		_, _, _ = (&watchedExtender{Extender: client, arm: &extenders{fail: fail}}).Prioritize(&v1.Pod{}, nil)
	})
	if !strings.HasPrefix(cause, "an extender request failed") {
		t.Errorf("the sample ended with %q", cause)
	}
}

func TestATwinThatStillRunsFailsTheSample(t *testing.T) {
	s := &subject{spec: arm.Spec{Parts: []arm.Part{{Plugin: "ImageLocality", Kind: arm.Absent}}}}
	err := s.checkCalled(&phase{after: counters{calls: map[string]float64{"ImageLocality": 1}}}, nil)
	if err == nil || !strings.Contains(err.Error(), "the native ImageLocality ran too") {
		t.Errorf("got %v", err)
	}
}
