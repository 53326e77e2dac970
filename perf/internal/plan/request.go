package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/suite"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// Request is what the user asked to measure; perf.Options explains each field.
// It is stored in a result folder, for --resume.
type Request struct {
	Suite           string         `json:"suite,omitempty"`
	Tiers           []results.Tier `json:"tiers,omitempty"`
	Plugins         []string       `json:"plugins,omitempty"`
	Workloads       []string       `json:"workloads,omitempty"`
	Arms            []string       `json:"arms,omitempty"`
	Nodes           []int          `json:"nodes,omitempty"`
	Rounds          int            `json:"rounds,omitempty"`
	Pods            int            `json:"pods,omitempty"`
	WarmupPods      int            `json:"warmupPods,omitempty"`
	SampleTime      time.Duration  `json:"sampleTimeNs,omitempty"`
	Guests          []GuestFile    `json:"guests,omitempty"`
	GuestConfig     string         `json:"guestConfig,omitempty"`
	ExtensionPoints []string       `json:"extensionPoints,omitempty"`
	NoProfiles      bool           `json:"noProfiles,omitempty"`
	NoVerify        bool           `json:"noVerify,omitempty"`
	Shard           string         `json:"shard,omitempty"`
	// AllArms asks for every arm that a plugin has, unless Arms names some.
	AllArms bool `json:"-"`
}

// GuestFile is the value of a --guest flag.
type GuestFile struct {
	Arm  string `json:"arm"`
	File string `json:"file"`
}

const (
	maxRounds     = 1000
	minSampleTime = time.Millisecond
	maxSampleTime = 10 * time.Second
)

// validName matches what is safe both in a benchmark's name and in a file's.
var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

// CheckName returns an error if name cannot be that of a plugin or an arm.
func CheckName(kind, name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot be the name of %s; use up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", name, kind)
	}
	return nil
}

// checked returns the request with its paths made absolute, or its first fault.
func (r Request) checked() (Request, error) {
	for _, tier := range r.Tiers {
		if tier != results.Cycle && tier != results.Cluster {
			return r, fmt.Errorf("--tier: %w", yamlfile.Unknown("tier", string(tier), []string{string(results.Cycle), string(results.Cluster)}))
		}
	}
	for _, nodes := range r.Nodes {
		if nodes < 1 || nodes > workload.MaxNodes {
			return r, fmt.Errorf("--nodes is %d; give 1 to %d", nodes, workload.MaxNodes)
		}
	}
	for _, count := range []struct {
		flag         string
		value, limit int
	}{{"rounds", r.Rounds, maxRounds}, {"pods", r.Pods, workload.MaxCount}, {"warmup-pods", r.WarmupPods, workload.MaxCount}} {
		if count.value < 0 || count.value > count.limit {
			return r, fmt.Errorf("--%s is %d; give 1 to %d", count.flag, count.value, count.limit)
		}
	}
	if r.SampleTime != 0 && (r.SampleTime < minSampleTime || r.SampleTime > maxSampleTime) {
		return r, fmt.Errorf("--sample-time is %s; give %s to %s", r.SampleTime, minSampleTime, maxSampleTime)
	}
	for _, point := range r.ExtensionPoints {
		if !slices.Contains(benchmarkPoints(), point) {
			if point == bindPoint {
				return r, fmt.Errorf("--extension-points names %s, but in a benchmark the default binder binds; leave it out", point)
			}
			return r, fmt.Errorf("--extension-points: %w", yamlfile.Unknown("extension point", point, benchmarkPoints()))
		}
	}
	var err error
	if r.Suite != "" && !slices.Contains(suite.Names(), r.Suite) && fileExists(r.Suite) {
		if r.Suite, err = filepath.Abs(r.Suite); err != nil {
			return r, err
		}
	}
	r.Guests, err = checkedGuests(r.Guests)
	return r, err
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func checkedGuests(guests []GuestFile) ([]GuestFile, error) {
	guests = slices.Clone(guests)
	for i, g := range guests {
		if err := CheckName("an arm", g.Arm); err != nil {
			return nil, fmt.Errorf("--guest: %w", err)
		}
		if slices.Contains([]string{results.ArmNative, results.ArmNone, results.ArmExtender}, g.Arm) {
			return nil, fmt.Errorf("--guest: the arm %q is schedbench's own; call yours %s or anything else", g.Arm, results.ArmWasm)
		}
		// Arms name files, and some file systems ignore case.
		if slices.ContainsFunc(guests[:i], func(other GuestFile) bool { return strings.EqualFold(other.Arm, g.Arm) }) {
			return nil, fmt.Errorf("--guest names the arm %q twice; give each guest an arm of its own", g.Arm)
		}
		if _, err := os.Stat(g.File); err != nil {
			return nil, fmt.Errorf("--guest %s: %w; give the path of a compiled .wasm file", g.Arm, err)
		}
		var err error
		if guests[i].File, err = filepath.Abs(g.File); err != nil {
			return nil, err
		}
	}
	return guests, nil
}

const bindPoint = "Bind"

// benchmarkPoints are those at which a guest may run. Many guests export a bind
// that claims success and does nothing.
func benchmarkPoints() []string {
	return slices.DeleteFunc(plugin.ExtensionPoints(), func(point string) bool { return point == bindPoint })
}

// parseShard reads "I/N".
func parseShard(text string) (index, count int, err error) {
	i, n, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(i)
	count, errCount := strconv.Atoi(n)
	if errIndex != nil || errCount != nil || index < 1 || index > count {
		return 0, 0, fmt.Errorf("--shard is %q; give I/N with I from 1 to N, such as 2/3", text)
	}
	return index, count, nil
}
