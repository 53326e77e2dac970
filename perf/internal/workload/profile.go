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

	"github.com/schedbench/schedbench/internal/textfile"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// Scheduler is how the user wants a workload to be scheduled.
type Scheduler struct {
	// ConfigFile, if set, replaces the workload's own scheduler configuration.
	ConfigFile string
	// Name, if set, is the scheduler whose profile and pods are measured.
	Name string
	// AllowRemote lets the scheduler call extenders on other machines.
	AllowRemote bool
	// Without names profiles to leave out.
	Without []string
}

// WithScheduler returns the workload as that scheduler runs it.
func (w *Workload) WithScheduler(s Scheduler) (*Workload, error) {
	changed := *w
	changed.scheduler = s
	if s.ConfigFile != "" {
		content, err := textfile.Read(s.ConfigFile, yamlfile.MaxSize)
		if err != nil {
			return nil, err
		}
		changed.config, err = schedconfig.Find(objectfile.File{Path: s.ConfigFile, Text: string(content)})
		if err != nil {
			return nil, err
		}
	}
	return changed.withProfiles()
}

// withProfiles returns the workload with its measured profile chosen.
func (w Workload) withProfiles() (*Workload, error) {
	if err := w.arrangeProfiles(); err != nil {
		return nil, err
	}
	w.source = w.source.scheduledAs(&w)
	return &w, nil
}

// profileChoice is the profile to measure.
type profileChoice struct {
	index int
	// takesUnnamed is set if it gets the pods that name no scheduler.
	takesUnnamed bool
}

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
	if w.config.Path == "" {
		return nil, 0
	}
	return []byte(w.config.Text), w.profiles.measured
}

// SchedulerConfigFile says where it comes from, for messages.
func (w *Workload) SchedulerConfigFile() string { return w.config.Path }

// Extenders returns what becomes of the configuration's extenders.
func (w *Workload) Extenders() schedconfig.Extenders { return w.profiles.extenders }

// arrangeProfiles finds the measured profile, and makes the benchmark's configuration from the user's.
func (w *Workload) arrangeProfiles() error {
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
	choice, err := w.source.chooseProfile(w, profileNames(cfg.Profiles))
	if err != nil || original == nil {
		return err
	}
	measured := choice.index
	first := cfg.Profiles[measured]
	others := slices.DeleteFunc(slices.Delete(cfg.Profiles, measured, measured+1), func(p configv1.KubeSchedulerProfile) bool {
		return slices.Contains(w.scheduler.Without, profileName(p))
	})
	if choice.takesUnnamed {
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

func (w *Workload) hasOnly(names []string) string {
	return cmp.Or(w.SchedulerConfigFile(), "the default scheduler configuration") + " has only " + strings.Join(names, ", ")
}

// MeasuresOtherProfiles reports whether some measured pods ask for another profile than the measured one.
func (w *Workload) MeasuresOtherProfiles() bool { return w.source.measuresOtherProfiles(w) }

// CheckSchedulable returns an error if pods have to bind that no profile would take up.
func (w *Workload) CheckSchedulable() error { return w.source.checkSchedulable(w) }

// errChooseProfile is for pods whose scheduler the configuration lacks, and that could go to any of its profiles.
func (w *Workload) errChooseProfile(asked string) error {
	names := w.profiles.names
	return fmt.Errorf("the pods of %s ask for the scheduler %s, and %s; choose the profile to measure, as with --scheduler-name %s",
		w.name, asked, w.hasOnly(slices.Concat(names, w.scheduler.Without)), names[0])
}
