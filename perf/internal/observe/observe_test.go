package observe

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

func TestJournalKeepsWhatTheHistogramsLose(t *testing.T) {
	var j Journal
	if err := j.Listen(); err != nil {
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
	var got Durations
	j.Drain(got.Add)
	for _, series := range []string{metrics.Permit, Algorithm, point.Attempt.String()} {
		if !slices.Equal(got.Of(series), want) {
			t.Errorf("%s has %v, want %v", series, got.Of(series), want)
		}
	}
	if n := j.UnschedulableAttempts(); n != len(want) {
		t.Errorf("%d unschedulable attempts, want %d", n, len(want))
	}
	if count, err := testutil.GetHistogramMetricCount(permit); err != nil || count != uint64(len(want)) {
		t.Errorf("the scheduler's own histogram counted %d: %v", count, err)
	}
}

func TestAFailedExtenderRequestFailsTheSample(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := scheduler.NewHTTPExtender(&config.Extender{URLPrefix: server.URL, PrioritizeVerb: "prioritize", Weight: 1})
	if err != nil {
		t.Fatal(err)
	}
	var cause string
	fail := func(err error) { cause = err.Error() }
	_, _, _ = (&watchedExtender{Extender: client, arm: &extenders{fail: fail}}).Prioritize(&v1.Pod{}, nil)
	if !strings.HasPrefix(cause, "an extender request failed") {
		t.Errorf("the sample ended with %q", cause)
	}
}

func TestAReplacedPluginThatStillRunsFailsTheSample(t *testing.T) {
	s := &Arm{Spec: arm.Spec{Parts: []arm.Part{{Plugin: "ImageLocality", Kind: arm.Absent}}}}
	err := s.CheckCalled(Counters{}, Counters{calls: map[string]float64{"ImageLocality": 1}}, nil)
	if err == nil || !strings.Contains(err.Error(), "the native ImageLocality ran too") {
		t.Errorf("got %v", err)
	}
}
