package cluster

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/workload"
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
	cause := failure(func(fail func(error)) {
		r := &recorder{planned: []workload.Phase{{Namespaces: []string{"measured"}, Pods: 2}}, subject: &observe.Arm{}, fail: fail}
		r.startPhase()
		for _, namespace := range []string{"measured", "other"} {
			r.bound(&v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}})
		}
		r.stopPhase()
	})
	if cause != "only 1 of the 2 measured pods were bound" {
		t.Errorf("the sample ended with %q", cause)
	}
}
