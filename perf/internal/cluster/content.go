package cluster

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/testcase"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// content is the way in which a cluster gets its workload's objects.
type content interface {
	// writeConfig returns the path of what scheduler_perf is to run. Unless
	// it runs that by itself, a hook takes the place of the measured pods.
	writeConfig(dir, schedulerConfig string, byItself bool) (string, error)
	// phases are those that scheduler_perf measures by itself. It is nil if it cannot.
	phases() []testcase.Phase
	// populate creates the objects that scheduler_perf does not.
	populate(*cluster, ktesting.TContext) error
	// measuredPods are for the turns.
	measuredPods() ([]*v1.Pod, apiobjects.Room, error)

	// These are as a [testcase.Case] has them.
	Definitions() ([]*apiextensionsv1.CustomResourceDefinition, error)
	Operation(index int) string
	MeasuredOperation() string
	WaitsIdlyFor(namespace string) bool
}

func contentOf(w *workload.Workload) (content, error) {
	if c := w.Case(); c != nil {
		return scripted{c}, nil
	}
	set, err := w.Objects()
	return &direct{name: w.Name(), set: set}, err
}

// scripted has scheduler_perf create the objects of a test case.
type scripted struct{ *testcase.Case }

func (s scripted) writeConfig(dir, schedulerConfig string, byItself bool) (string, error) {
	return s.WriteConfig(dir, testcase.Overrides{
		SchedulerConfigPath: schedulerConfig, HookFirst: true, HookMeasured: !byItself, WithoutDefinitions: true,
	})
}

func (s scripted) phases() []testcase.Phase { return s.Phases() }

func (scripted) populate(*cluster, ktesting.TContext) error { return nil }

func (s scripted) measuredPods() ([]*v1.Pod, apiobjects.Room, error) {
	pods, err := s.MeasuredPods()
	return pods, apiobjects.AmpleRoom, err
}

// direct creates a workload's objects itself, in a cluster that scheduler_perf has only started.
type direct struct {
	name string
	set  *apiobjects.Set
}

func (*direct) writeConfig(dir, schedulerConfig string, _ bool) (string, error) {
	return testcase.WriteHooks(dir, schedulerConfig)
}

func (*direct) phases() []testcase.Phase { return nil }

func (d *direct) measuredPods() ([]*v1.Pod, apiobjects.Room, error) {
	return d.set.Pods, d.set.Room, nil
}

func (d *direct) Definitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var definitions []*apiextensionsv1.CustomResourceDefinition
	for _, object := range d.set.Others {
		custom, isCustom := object.(*unstructured.Unstructured)
		if !isCustom || custom.GroupVersionKind() != apiobjects.DefinitionKind {
			continue
		}
		definition := &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(custom.Object, definition); err != nil {
			return nil, fmt.Errorf("the CustomResourceDefinition %s: %w", custom.GetName(), err)
		}
		definitions = append(definitions, definition)
	}
	return definitions, nil
}

func (d *direct) Operation(int) string      { return d.name }
func (d *direct) MeasuredOperation() string { return d.name }
func (*direct) WaitsIdlyFor(string) bool    { return true }
