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
)

// profiles is how a workload's pods meet its scheduler configuration.
type profiles struct {
	// config has the measured pods' profile first, and is nil for the default configuration.
	config []byte
	// names are those of config's profiles.
	names []string
}

// SchedulerConfig returns the workload's KubeSchedulerConfiguration, or nil if
// it has none. Its first profile is the one that the measured pods use.
func (w *Workload) SchedulerConfig() []byte { return slices.Clone(w.profiles.config) }

// SchedulerConfigFile says where that comes from, for messages.
func (w *Workload) SchedulerConfigFile() string {
	return w.files.loaded[w.spec.SchedulerConfigPath.Value].path
}

// chooseProfile moves the measured pods' profile to the front. If there is only
// one, it also gets the pods that name no scheduler, and those of an imported cluster.
func (w *Workload) chooseProfile() error {
	w.profiles = profiles{names: []string{v1.DefaultSchedulerName}}
	if w.spec.SchedulerConfigPath.Value == "" {
		return nil
	}
	w.profiles.config = []byte(w.files.loaded[w.spec.SchedulerConfigPath.Value].text)
	var cfg configv1.KubeSchedulerConfiguration
	if err := yaml.Unmarshal(w.profiles.config, &cfg); err != nil || len(cfg.Profiles) == 0 {
		return err
	}
	asked, err := w.schedulersAsked()
	if err != nil {
		return err
	}
	names := make([]string, len(cfg.Profiles))
	for i, profile := range cfg.Profiles {
		names[i] = ptr.Deref(profile.SchedulerName, v1.DefaultSchedulerName)
	}
	w.profiles.names = names
	namesOne := slices.ContainsFunc(asked, func(a askedScheduler) bool { return a.name != v1.DefaultSchedulerName })
	measured := slices.IndexFunc(asked, func(a askedScheduler) bool { return a.measured && slices.Contains(names, a.name) })
	switch {
	case len(names) == 1 && names[0] != v1.DefaultSchedulerName && !namesOne && w.imported == nil:
		names[0], cfg.Profiles[0].SchedulerName = v1.DefaultSchedulerName, new(v1.DefaultSchedulerName)
	case measured >= 0 && asked[measured].name != names[0]:
		i := slices.Index(names, asked[measured].name)
		names[0], names[i], cfg.Profiles[0], cfg.Profiles[i] = names[i], names[0], cfg.Profiles[i], cfg.Profiles[0]
	default:
		return nil
	}
	w.profiles.config, err = yaml.Marshal(cfg)
	return err
}

// askedScheduler is a scheduler that pods have to be bound by.
type askedScheduler struct {
	// where is the pods' template.
	name, where string
	measured    bool
}

func (w *Workload) schedulersAsked() (asked []askedScheduler, err error) {
	if w.imported != nil {
		return []askedScheduler{{w.imported.source.SchedulerName(), w.ref, true}}, nil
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

// CheckSchedulable returns an error if pods have to bind that no profile would take up.
func (w *Workload) CheckSchedulable() error {
	asked, err := w.schedulersAsked()
	if err != nil || w.imported != nil && len(w.profiles.names) == 1 {
		return err
	}
	for _, a := range asked {
		if !slices.Contains(w.profiles.names, a.name) {
			return fmt.Errorf("%s: the pods ask for the scheduler %s, and %s has only %s; make their schedulerName agree with a profile's",
				a.where, a.name, cmp.Or(w.SchedulerConfigFile(), "the default scheduler configuration"), strings.Join(w.profiles.names, ", "))
		}
	}
	for _, s := range w.untilMeasured() {
		if !s.CollectMetrics {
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
