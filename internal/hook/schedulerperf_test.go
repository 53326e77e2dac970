package hook

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/kubernetes/test/utils/ktesting"
)

type gatherFunc func() ([]*dto.MetricFamily, error)

func (f gatherFunc) Gather() ([]*dto.MetricFamily, error) { return f() }

func TestGatheringStaysOutsideThePhase(t *testing.T) {
	var steps []string
	note := func(step string) { steps = append(steps, step) }
	g := phaseGatherer{
		Gatherer: gatherFunc(func() ([]*dto.MetricFamily, error) {
			note("gather")
			return nil, nil
		}),
		phases: Phases{
			Start: func() { note("start") },
			Stop:  func() { note("stop") },
			Fail:  func(error) { note("fail") },
		},
	}
	for function, want := range map[string][]string{
		gathersAtStart:               {"gather", "start"},
		gathersAtStop:                {"stop", "gather"},
		gathersEachSecond:            nil,
		"(*throughputCollector).new": {"fail", "gather"},
		"":                           {"gather"},
	} {
		steps = nil
		_, err := g.gatherFor(function)
		if err != nil || !slices.Equal(steps, want) {
			t.Errorf("for %q: %q, want %q: %v", function, steps, want, err)
		}
	}
	// This is how scheduler_perf reads the answer each second.
	eachSecond := gatherFunc(func() ([]*dto.MetricFamily, error) { return g.gatherFor(gathersEachSecond) })
	_, err := testutil.GetCounterValuesFromGatherer(eachSecond, attemptsCounter, map[string]string{"profile": "default-scheduler"}, "result")
	check(t, err)
}

func TestInnermostCallerNamesAMethodAsTheSourceTestDoes(t *testing.T) {
	if got := innermostCaller("testing"); got != "tRunner" {
		t.Errorf("the caller in package testing is %q", got)
	}
	var got string
	t.Cleanup(func() {
		if !strings.HasPrefix(got, "(*common).") {
			t.Errorf("the caller of a clean-up is %q", got)
		}
	})
	t.Cleanup(func() { got = innermostCaller("testing") })
}

func TestOnlyTheCreationOfAnEventCountsAsStored(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	stored := 0
	OnEventStored(func() { stored++ })
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})
	// Any answer counts, so the errors do not matter.
	_, _ = client.EventsV1().Events("default").List(t.Context(), metav1.ListOptions{})
	_ = client.CoreV1().Pods("default").Delete(t.Context(), "pod", metav1.DeleteOptions{})
	_, _ = client.EventsV1().Events("default").Create(t.Context(), &eventsv1.Event{}, metav1.CreateOptions{})
	if stored != 1 {
		t.Errorf("%d events were stored, want 1", stored)
	}
}

func TestAFailureIsFoundInABenchmarksLog(t *testing.T) {
	for _, cause := range []string{"no such template", "several\nlines"} {
		var log string
		var logErr error
		testing.Benchmark(func(b *testing.B) {
			b.Cleanup(func() { log, logErr = LogOf(b) })
			b.Log("starting")
			ktesting.Init(b).Fatalf("Error running workload %s: %s", "basic", fmt.Errorf("op %d: %w", 3, errors.New(cause)))
		})
		check(t, logErr)
		want := Failure{Message: strings.ReplaceAll(cause, "\n", " "), Operation: 3, InOperation: true}
		if got := FailureIn(log); got != want {
			t.Errorf("got %+v, want %+v, from\n%s", got, want, log)
		}
	}
}

func TestDroppedCleanupsDoNotRun(t *testing.T) {
	var ran []string
	var err error
	testing.Benchmark(func(b *testing.B) {
		ran = nil
		b.Cleanup(func() { ran = append(ran, "earlier") })
		b.Cleanup(func() { err = DropCleanups(b) })
		b.Cleanup(func() { ran = append(ran, "later") })
		b.SkipNow()
	})
	check(t, err)
	if !slices.Equal(ran, []string{"later"}) {
		t.Errorf("the clean-ups %q ran", ran)
	}
}

func TestAFailedExpectationIsFoundAmongLaterEntries(t *testing.T) {
	const log = "    util.go:127: FATAL ERROR:\n        \tcreating scheduler: no such plugin\n    controller.go:93: I1231 23:33:18.872931] Shutting down\n"
	if got := FailureIn(log).Message; got != "creating scheduler: no such plugin" {
		t.Errorf("the cause is %q", got)
	}
}
