package workload

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/testcase"
)

// caseSource is a test case of scheduler_perf, whose pods go to the scheduler that their templates name.
type caseSource struct{ *testcase.Case }

func (caseSource) SchedulesWarmup() bool    { return true }
func (caseSource) BlanksAnnotations() bool  { return false }
func (caseSource) Notes() ([]string, error) { return nil, nil }

func (s caseSource) resized(want apiobjects.Size) (source, error) {
	c, err := s.Resized(want)
	return caseSource{c}, err
}

func (s caseSource) objects(string) (*apiobjects.Set, error) { return s.Objects() }

func (s caseSource) scheduledAs(*Workload) source { return s }

// chooseProfile takes the one that the measured pods ask for. If they have none, checkSchedulable says so.
func (s caseSource) chooseProfile(w *Workload, names []string) (profileChoice, error) {
	asked, err := s.SchedulersAsked()
	if err != nil {
		return profileChoice{}, err
	}
	wanted := w.scheduler.Name
	for _, a := range asked {
		if a.Measured && (wanted == "" || wanted == a.Name) && slices.Contains(names, a.Name) {
			return profileChoice{index: slices.Index(names, a.Name)}, nil
		}
	}
	switch {
	case wanted == "":
		return profileChoice{takesUnnamed: len(names) == 1 && !namesAScheduler(asked)}, nil
	case !slices.Contains(names, wanted):
		return profileChoice{}, fmt.Errorf("--scheduler-name: there is no profile %s, since %s; name one of those, or give a --scheduler-config that has it", wanted, w.hasOnly(names))
	case namesAScheduler(asked):
		return profileChoice{}, fmt.Errorf("--scheduler-name: the pods of %s name their schedulers, and no measured one names %s; leave the flag out, or change their schedulerName", w.name, wanted)
	}
	return profileChoice{index: slices.Index(names, wanted), takesUnnamed: true}, nil
}

// namesAScheduler reports whether any pod names one other than the default.
func namesAScheduler(asked []testcase.AskedScheduler) bool {
	return slices.ContainsFunc(asked, func(a testcase.AskedScheduler) bool { return a.Name != v1.DefaultSchedulerName })
}

func (s caseSource) measuresOtherProfiles(w *Workload) bool {
	asked, _ := s.SchedulersAsked() // checkSchedulable gives the error.
	return slices.ContainsFunc(asked, func(a testcase.AskedScheduler) bool { return a.Measured && a.Name != w.profiles.names[0] })
}

func (s caseSource) checkSchedulable(w *Workload) error {
	asked, err := s.SchedulersAsked()
	if err != nil {
		return err
	}
	for _, a := range asked {
		switch {
		case slices.Contains(w.profiles.names, a.Name):
		case w.profiles.config != nil && !namesAScheduler(asked):
			return w.errChooseProfile(a.Name)
		default:
			return fmt.Errorf("%s: the pods ask for the scheduler %s, and %s; make their schedulerName agree with a profile's", a.Where, a.Name, w.hasOnly(w.profiles.names))
		}
	}
	return s.CheckUnbound()
}
