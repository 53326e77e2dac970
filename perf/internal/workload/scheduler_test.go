package workload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

func TestABuiltInWorkloadGoesToTheChosenProfile(t *testing.T) {
	profile := func(name string, percentage int) string {
		return fmt.Sprintf("- {schedulerName: %s, percentageOfNodesToScore: %d}\n", name, percentage)
	}
	for _, test := range []struct{ name, profiles, want string }{
		{"", profile("spreader", 1) + profile("packer", 2), "as with --scheduler-name spreader"},
		{"packer", profile("spreader", 1) + profile("packer", 2), "default-scheduler 2, spreader 1, of which the file's 1 is measured"},
		{"packer", profile("default-scheduler", 1) + profile("packer", 2), "default-scheduler 2, packer 1, of which the file's 1 is measured"},
		{"", profile("packer", 1) + profile("default-scheduler", 2), "default-scheduler 2, packer 1, of which the file's 1 is measured"},
		{"pack", profile("packer", 1), "there is no profile pack"},
	} {
		w, err := withConfig(t, load(t, "basic", apiobjects.Size{}), Scheduler{Name: test.name}, "profiles:\n"+test.profiles)
		got := fmt.Sprint(err)
		if err == nil {
			cfg, err := schedconfig.Decode(w.SchedulerConfig())
			check(t, err)
			got = ""
			for _, p := range cfg.Profiles {
				got += fmt.Sprintf("%s %d, ", p.SchedulerName, *p.PercentageOfNodesToScore)
			}
			_, measured := w.OriginalConfig()
			got += fmt.Sprintf("of which the file's %d is measured", measured)
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q among\n%sgot %s, want %s", test.name, test.profiles, got, test.want)
		}
	}
}
