package ci

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/perf/results"
)

// The test binary stands in for `schedbench run`. These variables steer it.
const (
	// fakeCost is the time of the wasm arm, or else "refuse", "fail", "disagree" or "hang".
	// A guest's file holds the same.
	fakeCost = "FAKE_SCHEDBENCH_COST"
	// fakeLog is a file that gets a line for each run.
	fakeLog = "FAKE_SCHEDBENCH_LOG"
)

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "run" {
		os.Exit(m.Run())
	}
	if err := fakeRun(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		if err.Error() == "told to refuse" {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func fakeRun(args []string) error {
	c := results.Comparison{Tier: results.Cycle, Workload: "basic", Nodes: 500}
	costs := map[string]string{results.ArmNative: "10", results.ArmWasm: os.Getenv(fakeCost)}
	f := flag.NewFlagSet("run", flag.ExitOnError)
	out, noVerify := f.String("out", "", ""), f.Bool("no-verify", false, "")
	f.IntVar(&c.Rounds, "rounds", 0, "")
	f.StringVar(&c.Plugin, "plugin", "", "")
	f.DurationVar(&c.SampleTime, "sample-time", 0, "")
	f.String("tier", "", "")
	f.Bool("no-profiles", false, "")
	f.Bool("no-report", false, "")
	f.Func("arm", "", func(arm string) error { c.Arms = append(c.Arms, arm); return nil })
	f.Func("guest", "", func(value string) error {
		arm, file, _ := strings.Cut(value, "=")
		cost, err := os.ReadFile(file)
		costs[arm] = string(cost)
		return err
	})
	if err := errors.Join(f.Parse(args), os.MkdirAll(*out, 0o755)); err != nil {
		return err
	}
	c.Plugin = cmp.Or(c.Plugin, "NodeNumber")
	log, err := os.OpenFile(os.Getenv(fakeLog), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	fmt.Fprintf(log, "%s verify=%v\n", filepath.Base(*out), !*noVerify)
	turn, _ := strconv.Atoi(filepath.Base(*out)[:2])
	return errors.Join(log.Close(), writeFakeResult(*out, c, costs, rand.New(rand.NewPCG(uint64(turn), 0))))
}

func writeFakeResult(dir string, c results.Comparison, costs map[string]string, random *rand.Rand) error {
	run := results.Run{FormatVersion: results.FormatVersion, Plan: results.Plan{Comparisons: []results.Comparison{c}}}
	files := map[string]string{results.BenchFile: "goos: linux\ncpu: Chip\nUnit ns/op better=lower\n"}
	for round := 1; round <= c.Rounds; round++ {
		for _, arm := range c.Arms {
			if costs[arm] == "hang" {
				time.Sleep(time.Minute)
			}
			cost, err := strconv.ParseFloat(costs[arm], 64)
			if costs[arm] == "disagree" {
				run.Failures = []results.Failure{{Comparison: c.ID(), Cause: "verification failed: 9, not 10" + strings.Repeat("\nthe pod", 50)}}
			} else if err != nil {
				return errors.New("told to " + costs[arm])
			}
			ref := results.SampleRef{Comparison: c.ID(), Arm: arm, Round: round, File: fmt.Sprint(arm, round, ".json")}
			run.Finished, files[ref.File] = append(run.Finished, ref), fmt.Sprintf(`{"pods": %v}`, cost)
			files[results.BenchFile] += lines(c.ID()+"/arm="+arm, results.UnitTime, cost*(1+0.01*random.Float64()))
		}
	}
	data, err := json.Marshal(run)
	if len(run.Failures) > 0 {
		err = errors.New(run.Failures[0].Cause)
	}
	files[results.RunFile] = string(data)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return err
}
