package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/perf/internal/imported"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// profiles is how a workload's pods meet its scheduler configuration.
type profiles struct {
	// config is what the benchmark's schedulers get, and is nil for the default configuration.
	config []byte
	// names are those of its profiles. The measured one is first.
	names []string
	// measured is that one's index in the user's file.
	measured  int
	extenders schedconfig.Extenders
}

// SchedulerConfig returns the KubeSchedulerConfiguration to benchmark the workload with, or nil if
// it has none. Its first profile is the measured one, and its extenders are placeholders for [Workload.Extenders].
func (w *Workload) SchedulerConfig() []byte { return slices.Clone(w.profiles.config) }

// OriginalConfig returns that configuration as its author wrote it, and the index of the measured profile there.
func (w *Workload) OriginalConfig() (text []byte, measured int) {
	if w.spec.SchedulerConfigPath.Value == "" {
		return nil, 0
	}
	return []byte(w.files.loaded[w.spec.SchedulerConfigPath.Value].text), w.profiles.measured
}

// SchedulerConfigFile says where it comes from, for messages.
func (w *Workload) SchedulerConfigFile() string {
	return w.files.loaded[w.spec.SchedulerConfigPath.Value].path
}

// Extenders returns what becomes of the configuration's extenders.
func (w *Workload) Extenders() schedconfig.Extenders { return w.profiles.extenders }

// chooseProfile finds the measured profile, and makes the benchmark's configuration from the user's.
func (w *Workload) chooseProfile() error {
	original, _ := w.OriginalConfig()
	w.profiles = profiles{names: []string{v1.DefaultSchedulerName}}
	if original == nil && w.scheduler.Name == "" {
		return nil
	}
	var cfg configv1.KubeSchedulerConfiguration
	if err := yaml.Unmarshal(original, &cfg); err != nil {
		return err
	}
	if len(cfg.Profiles) == 0 {
		cfg.Profiles = make([]configv1.KubeSchedulerProfile, 1)
	}
	measured, takesUnnamed, err := w.measuredProfile(profileNames(cfg.Profiles))
	if err != nil || original == nil {
		return err
	}
	first := cfg.Profiles[measured]
	others := slices.DeleteFunc(slices.Delete(cfg.Profiles, measured, measured+1), func(p configv1.KubeSchedulerProfile) bool {
		return slices.Contains(w.scheduler.Without, profileName(p))
	})
	if takesUnnamed {
		// The pods stay as they are, so the profile swaps names with any default one.
		if i := slices.Index(profileNames(others), v1.DefaultSchedulerName); i >= 0 {
			others[i].SchedulerName = first.SchedulerName
		}
		first.SchedulerName = new(v1.DefaultSchedulerName)
	}
	cfg.Profiles = append([]configv1.KubeSchedulerProfile{first}, others...)
	w.profiles = profiles{names: profileNames(cfg.Profiles), measured: measured}
	if w.profiles.extenders, err = schedconfig.Disarm(&cfg, w.scheduler.AllowRemote); err != nil {
		return err
	}
	w.profiles.config, err = yaml.Marshal(cfg)
	return err
}

func profileName(p configv1.KubeSchedulerProfile) string {
	return ptr.Deref(p.SchedulerName, v1.DefaultSchedulerName)
}

func profileNames(all []configv1.KubeSchedulerProfile) (names []string) {
	for _, p := range all {
		names = append(names, profileName(p))
	}
	return names
}

// measuredProfile returns the index of the profile to measure among the given ones. takesUnnamed is set if
// that gets the pods that name no scheduler. If the pods have none, [Workload.CheckSchedulable] says so.
func (w *Workload) measuredProfile(names []string) (index int, takesUnnamed bool, err error) {
	asked, err := w.schedulersAsked()
	if err != nil {
		return 0, false, err
	}
	wanted := w.scheduler.Name
	chosen := slices.Index(names, wanted)
	for _, a := range asked {
		if a.measured && (wanted == "" || wanted == a.name) && slices.Contains(names, a.name) {
			return slices.Index(names, a.name), false, nil
		}
	}
	switch {
	case wanted == "":
		return 0, len(names) == 1 && w.imported == nil && !nameOne(asked), nil
	case w.imported != nil && (chosen >= 0 || wanted == asked[0].name):
		return max(chosen, 0), false, nil
	case w.imported != nil:
		return 0, false, fmt.Errorf("--scheduler-name: no pod of %s asks for %s, and %s; the pods ask for %s",
			w.ref, wanted, w.hasOnly(names), imported.Examples(w.imported.source.Schedulers()))
	case chosen < 0:
		return 0, false, fmt.Errorf("--scheduler-name: there is no profile %s, since %s; name one of those, or give a --scheduler-config that has it", wanted, w.hasOnly(names))
	case nameOne(asked):
		return 0, false, fmt.Errorf("--scheduler-name: the pods of %s name their schedulers, and no measured one names %s; leave the flag out, or change their schedulerName", w.Name(), wanted)
	}
	return chosen, true, nil
}

func (w *Workload) hasOnly(names []string) string {
	return cmp.Or(w.SchedulerConfigFile(), "the default scheduler configuration") + " has only " + strings.Join(names, ", ")
}

// askedScheduler is a scheduler that pods have to be bound by.
type askedScheduler struct {
	// where is the pods' template.
	name, where string
	measured    bool
}

// nameOne reports whether any pod names a scheduler other than the default.
func nameOne(asked []askedScheduler) bool {
	return slices.ContainsFunc(asked, func(a askedScheduler) bool { return a.name != v1.DefaultSchedulerName })
}

func (w *Workload) schedulersAsked() (asked []askedScheduler, err error) {
	if w.imported != nil {
		return []askedScheduler{{w.imported.source.measuredScheduler(w.scheduler.Name), w.ref, true}}, nil
	}
	steps := w.untilMeasured()
	for i := range steps {
		s := &steps[i]
		if s.Opcode != createPods || !s.measured && !w.awaited(i, len(steps)-1) {
			continue
		}
		inspected := 1
		if strings.Contains(strings.ToLower(s.templates[0].text), "schedulername") {
			inspected = inspectedPods
		}
		for index := range min(s.count, inspected) {
			pod, err := (&maker{step: s}).request(0, index)
			if err != nil {
				return nil, err
			}
			a := askedScheduler{cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName), cmp.Or(s.templates[0].path, s.pos.Where()), s.measured}
			if pod.Spec.NodeName == "" && !slices.Contains(asked, a) {
				asked = append(asked, a)
			}
		}
	}
	return asked, nil
}

// MeasuresOtherProfiles reports whether some measured pods ask for another profile than the measured one.
func (w *Workload) MeasuresOtherProfiles() bool {
	asked, _ := w.schedulersAsked() // CheckSchedulable gives the error.
	return w.imported == nil && slices.ContainsFunc(asked, func(a askedScheduler) bool { return a.measured && a.name != w.profiles.names[0] })
}

// CheckSchedulable returns an error if pods have to bind that no profile would take up.
func (w *Workload) CheckSchedulable() error {
	asked, err := w.schedulersAsked()
	if err != nil {
		return err
	}
	names := w.profiles.names
	if w.imported != nil && (len(names)+len(w.scheduler.Without) == 1 || w.scheduler.Name == names[0]) {
		return nil // Its pods go to that profile, whichever they ask for.
	}
	for _, a := range asked {
		switch {
		case slices.Contains(names, a.name):
		case w.SchedulerConfig() != nil && (w.imported != nil || !nameOne(asked)):
			return fmt.Errorf("the pods of %s ask for the scheduler %s, and %s; choose the profile to measure, as with --scheduler-name %s",
				w.Name(), a.name, w.hasOnly(slices.Concat(names, w.scheduler.Without)), names[0])
		default:
			return fmt.Errorf("%s: the pods ask for the scheduler %s, and %s; make their schedulerName agree with a profile's", a.where, a.name, w.hasOnly(names))
		}
	}
	for _, s := range w.untilMeasured() {
		if !s.CollectMetrics || w.imported != nil {
			continue
		}
		if pod, err := (&maker{step: &s}).request(0, 0); err != nil {
			return err
		} else if pod.Spec.NodeName != "" {
			return fmt.Errorf("%s: the measured pods name their node, so no scheduler would see them; take nodeName out", s.templates[0].path)
		}
	}
	return nil
}
