package option

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// Check returns the first fault of a request that can be seen without its suite.
func Check(r request.Request) error {
	for _, o := range table {
		if o.check != nil && o.isSet(&r) {
			if err := o.check(&r, "--"+o.Flag); err != nil {
				return err
			}
		}
	}
	if r.Rounds != 0 && r.Precision != 0 {
		return errors.New("--rounds fixes the number of rounds, and --precision leaves it open; give one of them")
	}
	return nil
}

// InRange returns an error unless the value of the option called name is from low to high.
func InRange[T int | time.Duration](name string, value, low, high T) error {
	if value < low || value > high {
		return fmt.Errorf("%s is %v; give %v to %v", name, value, low, high)
	}
	return nil
}

func within[T int | time.Duration](get func(*request.Request) T, low, high T) func(*request.Request, string) error {
	return func(r *request.Request, name string) error { return InRange(name, get(r), low, high) }
}

// CheckTier returns an error, with the likely intention, if there is no such tier.
func CheckTier(tier results.Tier) error {
	if tier.Check() != nil {
		return yamlfile.Unknown("tier", string(tier), results.TierNames())
	}
	return nil
}

func checkTiers(r *request.Request, name string) error {
	for _, tier := range r.Tiers {
		if err := CheckTier(tier); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func checkNodes(r *request.Request, name string) error {
	return errors.Join(InRange(name, slices.Min(r.Nodes), 1, MaxNodes), InRange(name, max(slices.Max(r.Nodes), 1), 1, MaxNodes))
}

func checkCores(r *request.Request, name string) error {
	if least := slices.Min(r.Cores); least < results.AllCores {
		return fmt.Errorf("%s is %d; give 1 or more, or all", name, least)
	}
	return nil
}

func checkPrecision(r *request.Request, name string) error {
	if !(r.Precision > 0 && r.Precision < 1) {
		return fmt.Errorf("%s is %g%%; give more than 0%% and less than 100%%", name, 100*r.Precision)
	}
	return nil
}

func checkPoints(r *request.Request, name string) error { return CheckPoints(name, r.ExtensionPoints) }

// CheckPoints returns an error unless a guest may run at all the points in a benchmark.
func CheckPoints(name string, points []string) error {
	for _, p := range points {
		if p == point.Bind.String() {
			return fmt.Errorf("%s names %s, but in a benchmark the default binder binds; leave it out", name, p)
		}
		if !slices.Contains(point.Benchmarked(), p) {
			return fmt.Errorf("%s: %w", name, yamlfile.Unknown("extension point", p, point.Benchmarked()))
		}
	}
	return nil
}

// validName matches what is safe both in a benchmark's name and in a file's.
var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

// CheckName returns an error if name cannot be that of a plugin or an arm.
func CheckName(kind, name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot be the name of %s; use up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", name, kind)
	}
	return nil
}

func checkGuests(r *request.Request, name string) error {
	for i, g := range r.Guests {
		if err := CheckName("an arm", g.Arm); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if slices.Contains([]string{results.ArmNative, results.ArmNone, results.ArmExtender}, g.Arm) {
			return fmt.Errorf("%s: the arm %q is schedbench's own; call yours %s or anything else", name, g.Arm, results.ArmWasm)
		}
		if slices.ContainsFunc(r.Guests[:i], func(other request.Guest) bool { return collide(g, other) }) {
			return fmt.Errorf("%s names the arm %q twice; give each guest an arm of its own", name, g.Arm)
		}
		if _, err := os.Stat(g.File); err != nil {
			return fmt.Errorf("%s %s: %w; give the path of a compiled .wasm file", name, g.Arm, err)
		}
	}
	return nil
}

// collide reports whether two guests would be one arm. Those of two plugins may share an arm's name,
// but not differ only in its case: arms name files, and some file systems ignore case.
func collide(a, b request.Guest) bool {
	ofTwoPlugins := a.Plugin != b.Plugin && a.Plugin != "" && b.Plugin != ""
	if a.Arm == b.Arm {
		return !ofTwoPlugins
	}
	return strings.EqualFold(a.Arm, b.Arm)
}

// checkGuestArgs leaves the keys and values to the plan, which knows the plugin's arguments.
func checkGuestArgs(r *request.Request, name string) error {
	for _, arg := range r.GuestArgs {
		if arg.Arm == "" && arg.Plugin == "" {
			continue
		}
		if err := CheckName("an arm", arg.Arm); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
