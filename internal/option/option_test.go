package option

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

func parseFlags(args ...string) (r request.Request, err error) {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	AddFlags(flags, &r, Run)
	err = flags.Parse(args)
	return r, err
}

func TestEveryOptionSurvivesTheCommandLine(t *testing.T) {
	want := request.Request{
		Suite: "quick", Tiers: []results.Tier{results.Cycle, results.Scheduler}, Plugins: []string{"A+B"}, Workloads: []string{"a,b.yaml"},
		Arms: []string{"wasm"}, Nodes: []int{5, 50}, Cores: []results.Cores{1, results.AllCores},
		Rounds: 3, Pods: 4, WarmupPods: 5, SampleTime: time.Second, Precision: 0.025, TimeLimit: time.Minute,
		Guests: []request.Guest{{Arm: "a", File: "x=y,z.wasm"}, {Plugin: "A", Arm: "b", File: "x:y.wasm"}}, GuestConfig: "true", SchedulerConfig: "config.yaml",
		GuestArgs:       []request.GuestArg{{Key: "args", Value: "a:b=c,d"}, {Arm: "a", Key: "callTimeout", Value: "1s"}, {Plugin: "A", Arm: "b", Key: "watch", Value: "a,b"}},
		ExtensionPoints: []string{"Filter", "Score"}, NoProfiles: true, NoPlacements: true, NoFuel: true, NoFootprint: true,
		NoVerify: true, VerifyTime: time.Second, Shard: "1/2", Out: "out", Resume: true,
		StallTimeout: time.Hour, MemoryLimit: 3 << 20, SchedulerName: "packer", AllowRemote: true,
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() && field.Name != "Progress" {
			t.Errorf("this test leaves out %s", field.Name)
		}
	}
	got, err := parseFlags(Args(want)...)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"--rounds 0":                 "--rounds is 0",
		"--precision 0%":             "--precision is 0",
		"--precision 2":              "such as 2%",
		"--precision NaN%":           "less than 100%",
		"--precision 2% --rounds 3":  "give one of them",
		"--time-limit -1s":           "--time-limit is -1s",
		"--nodes 5,0":                "--nodes is 0; give 1 to 100000",
		"--tier clustr":              `did you mean "cluster"?`,
		"--guest-arg callTimeout":    "KEY=VALUE",
		"--guest :wasm=option.go":    "PLUGIN:ARM=FILE",
		"--guest-arg A::key=1":       "PLUGIN:ARM:KEY=VALUE",
		"--guest-arg a/b:key=1":      "cannot be the name of an arm",
		"--extension-points Bind":    "the default binder binds",
		"--guest native=option.go":   "schedbench's own",
		"--guest a=option.go,b=gone": "no such file",
	} {
		r, err := parseFlags(strings.Fields(args)...)
		err = errors.Join(err, Check(r))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

func TestOverride(t *testing.T) {
	a := request.GuestArg{Key: "a"}
	b := request.GuestArg{Key: "b"}
	suite := request.Request{Rounds: 6, Pods: 10, WarmupPods: 2, GuestArgs: []request.GuestArg{a}}
	got := Override(suite, request.Request{Precision: 0.05, Pods: 20, GuestArgs: []request.GuestArg{b}, Shard: "1/2"}, Suite)
	if diff := cmp.Diff(request.Request{Precision: 0.05, Pods: 20, WarmupPods: 2, GuestArgs: []request.GuestArg{a, b}}, got); diff != "" {
		t.Error(diff)
	}
	if flags := Outside(request.Request{Resume: true, NoVerify: true, Pods: 1, Arms: []string{}}, Resume); !slices.Equal(flags, []string{"--pods"}) {
		t.Errorf("outside a resume are %v", flags)
	}
}
