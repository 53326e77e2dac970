package plan

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/schedbench/schedbench/internal/guestconfig"
	"github.com/schedbench/schedbench/internal/guesturl"
	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/plugin"
)

// OtherGuest is a guest that a scheduler configuration names, and that runs in every arm.
type OtherGuest struct {
	Name, ConfigFile string
	Args             plugin.Args
	// Traits are set once it has been inspected.
	Traits arm.Traits
}

func (g OtherGuest) is(other OtherGuest) bool {
	return g.Name == other.Name && g.Args.GuestURL == other.Args.GuestURL
}

func schedulerOf(r request.Request) workload.Scheduler {
	return workload.Scheduler{ConfigFile: r.SchedulerConfig, Name: r.SchedulerName, AllowRemote: r.AllowRemote}
}

// schedulerSetUp is a workload's scheduler configuration, checked for one comparison.
type schedulerSetUp struct {
	// measured is the profile that the arms change, and refusal why it cannot be run, if so.
	measured config.KubeSchedulerProfile
	refusal  error
	// guests run in every arm.
	guests []OtherGuest
	// added names the program's own plugins that run in every arm.
	added []string
	// leftOut names the other profiles that cannot be run, and notes say why.
	leftOut, notes []string
}

// checkProfiles finds which profiles of a workload's configuration can be run beside the measured plugins.
func (p *Plan) checkProfiles(w *workload.Workload, plugins []string) (schedulerSetUp, error) {
	var s schedulerSetUp
	original, measured := w.OriginalConfig()
	if original == nil {
		return s, nil
	}
	cfg, err := schedconfig.Decode(original)
	if err != nil {
		return s, err
	}
	s.measured = cfg.Profiles[measured]
	for i, profile := range cfg.Profiles {
		check := profileCheck{Plan: p, profile: profile, plugins: plugins, measured: i == measured}
		guests, err := check.guests(w.SchedulerConfigFile())
		switch {
		case err == nil:
			s.guests = append(s.guests, guests...)
			s.added = append(s.added, check.added()...)
		case i == measured:
			s.refusal = fmt.Errorf("the measured profile %s cannot be run: %w", profile.SchedulerName, err)
		default:
			s.leftOut = append(s.leftOut, profile.SchedulerName)
			s.notes = append(s.notes, fmt.Sprintf("the profile %s, which is not measured, is left out: %v", profile.SchedulerName, err))
		}
	}
	return s, nil
}

// profileCheck checks that this program has a profile's plugins.
type profileCheck struct {
	*Plan
	profile config.KubeSchedulerProfile
	// plugins are the measured ones. In the measured profile, each arm takes their place.
	plugins  []string
	measured bool
}

// guests returns the profile's guests that run in every arm, or why it cannot be run.
func (c profileCheck) guests(file string) ([]OtherGuest, error) {
	added := c.arms.catalog.AddedNames()
	known := append(arm.InTree(), added...)
	for _, name := range c.plugins {
		if c.measured || slices.Contains(c.arms.natives, name) {
			known = append(known, name)
		}
	}
	var guests []OtherGuest
	for _, entry := range c.profile.PluginConfig {
		if !guestconfig.IsGuest(entry) || c.measured && slices.Contains(c.plugins, entry.Name) {
			continue
		}
		guest := OtherGuest{Name: entry.Name, ConfigFile: file}
		if err := guest.Args.Decode(entry.Args.(*runtime.Unknown).Raw); err != nil {
			return nil, fmt.Errorf("the args of %s: %w", entry.Name, err)
		}
		if err := c.checkGuest(guest); err != nil {
			return nil, err
		}
		guests = append(guests, guest)
		known = append(known, guest.Name)
	}
	for _, name := range guestconfig.Enabled(c.profile) {
		if slices.Contains(known, name) {
			continue
		}
		unknown := fmt.Errorf("it enables %s, which is neither compiled in, a guest nor the measured plugin", name)
		if !c.measured {
			return nil, unknown
		}
		const fix = "remove it, or give it a guestURL in pluginConfig; " + HowToAddNative
		if near := yamlfile.Nearest(name, known); near != "" {
			return nil, fmt.Errorf("%w; did you mean %q? If not, %s", unknown, near, fix)
		}
		return nil, fmt.Errorf("%w; %s", unknown, fix)
	}
	_, err := guestconfig.Find(&config.KubeSchedulerConfiguration{Profiles: []config.KubeSchedulerProfile{c.profile}}, slices.Concat(c.plugins, added)...)
	return guests, err
}

// added returns the program's own plugins that the profile runs in every arm.
func (c profileCheck) added() []string {
	return slices.DeleteFunc(guestconfig.Enabled(c.profile), func(name string) bool {
		return !c.arms.catalog.IsAdded(name) || c.measured && slices.Contains(c.plugins, name)
	})
}

func (c profileCheck) checkGuest(guest OtherGuest) error {
	for _, name := range c.plugins {
		if guest.Name == schedconfig.GuestPrefix+name || guest.Name == name && slices.Contains(c.arms.natives, name) {
			return fmt.Errorf("the guest %s has the name that the arms give their own; take it out, enable the plugin that it replaces, and give the guest as --guest wasm=FILE", guest.Name)
		}
	}
	// A worker loads the guests later, and a failure there refuses the run.
	location := guest.Args.GuestURL
	if !c.measured && !guesturl.IsDownload(location) {
		if _, err := os.Stat(strings.TrimPrefix(location, "file://")); err != nil {
			return fmt.Errorf("the guest %s is not at %s", guest.Name, location)
		}
	}
	if err := checkDownload(c.Request, guest.Name, location); err != nil {
		return err
	}
	return guesturl.CheckPinned(location, guest.Args.GuestSHA256)
}

// checkDownload refuses a guest on another machine, unless the user allows that.
func checkDownload(r request.Request, name, guestURL string) error {
	if guesturl.IsDownload(guestURL) && !schedconfig.IsLoopback(guestURL) && !r.AllowRemote {
		return fmt.Errorf("the guest %s is at %s, which is not a loopback address; give --allow-remote to download it, or name a file as its guestURL", name, redact.URL(guestURL))
	}
	return nil
}

// checkRunnable finds what would keep a comparison's pods from being scheduled with its plugins, and gives the configuration's guests to its arms.
func (p *Plan) checkRunnable(c *Comparison, w *workload.Workload, s schedulerSetUp) error {
	if err := w.CheckSchedulable(); err != nil {
		return fmt.Errorf("%w%s", err, strings.Join(append([]string{""}, s.notes...), "\n  "))
	}
	if c.Tier == results.Cluster {
		if err := w.CheckAccepted(); err != nil {
			return err
		}
	}
	if w.SchedulerConfig() == nil {
		return nil
	}
	if err := cmp.Or(s.refusal, s.checkTurnedOn(c.Plugins())); err != nil {
		return fmt.Errorf("%s: %w", w.SchedulerConfigFile(), err)
	}
	c.others = others{guests: s.guests, added: unique(s.added)}
	for _, guest := range s.guests {
		if !slices.ContainsFunc(p.OtherGuests, guest.is) {
			p.OtherGuests = append(p.OtherGuests, guest)
		}
		for i := range c.Specs {
			c.Specs[i].OtherGuests = append(c.Specs[i].OtherGuests, guest.Name)
		}
	}
	c.SchedulerNotes = slices.Concat(s.notes, w.Extenders().Notes)
	if w.MeasuresOtherProfiles() {
		c.SchedulerNotes = append(c.SchedulerNotes,
			fmt.Sprintf("the arms differ only in the profile %s, and some measured pods use another; --scheduler-name chooses the profile", s.measured.SchedulerName))
	}
	for _, note := range c.SchedulerNotes {
		p.note("%s: %s", w.SchedulerConfigFile(), note)
	}
	return nil
}

func (s schedulerSetUp) checkTurnedOn(plugins []string) error {
	for _, name := range plugins {
		if off, err := arm.TurnsOff(s.measured, name); err != nil {
			return err
		} else if off {
			return fmt.Errorf("the measured pods use the profile %s, which turns %s off; enable it there, or measure another profile", s.measured.SchedulerName, name)
		}
	}
	return nil
}
