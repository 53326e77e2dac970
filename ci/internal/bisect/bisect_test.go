package bisect

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/ci/internal/finding"
	"github.com/schedbench/schedbench/ci/internal/gate"
	"github.com/schedbench/schedbench/ci/internal/search"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/testrepo"
)

func TestMain(m *testing.M) {
	fake.Serve()
	os.Exit(m.Run())
}

func TestBisectFindsACommitOfAMergedBranch(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds and measures many commits")
	}
	program, _ := fake.Program(t)
	testrepo.Enter(t)
	good := testrepo.Commit(t, "Start", "guest", "20")
	testrepo.Git(t, "switch", "--create", "topic")
	parent := testrepo.Commit(t, "Tidy", "guest", "20.0")
	culprit := testrepo.Commit(t, "Sort", "guest", "23 sort")
	testrepo.Commit(t, "Tidy again", "guest", "23.0 sort")
	testrepo.Git(t, "switch", "main")
	testrepo.Commit(t, "Docs", "README", "")
	testrepo.Git(t, "merge", "--no-edit", "topic")
	broken := testrepo.Commit(t, "Break", "guest", "broken")
	testrepo.Commit(t, "Mend", "guest", "23.00 sort")
	testrepo.Commit(t, "More docs", "README", "more")

	b := Bisect{Good: good, Bad: "main", BuildCommand: fake.Build, Schedbench: program, Measure: request.Request{Out: filepath.Join(t.TempDir(), "kept")}}
	before := testrepo.Snapshot(t)
	f, err := b.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, testrepo.Snapshot(t)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
	var text strings.Builder
	var doc struct {
		Commit   *string
		Before   string
		Change   *float64
		ExitCode int
		Skipped  []finding.Skip
	}
	if err := f.WriteJSON(&text); err != nil || json.Unmarshal([]byte(text.String()), &doc) != nil || doc.Commit == nil {
		t.Fatalf("got %s, error %v", &text, err)
	}
	if *doc.Commit != culprit || doc.Before != parent || math.Abs(*doc.Change-0.15) > 0.01 || doc.ExitCode != 0 || doc.Skipped[0].Hash != broken {
		t.Errorf("got %s", &text)
	}
	testbench.WantIn(t, f.Page().Text(0, false), "grew:    main.sort", "merged: ", "FOUND: "+culprit[:10]+" Sort")
	if head, err := results.OpenFolder(filepath.Join(b.Measure.Out, "head")); err != nil || head.Run.Source.Hash != culprit {
		t.Errorf("the kept head is not of the commit: %v", err)
	}

	kept, err := gate.Gate{Base: filepath.Join(b.Measure.Out, "base"), Head: filepath.Join(b.Measure.Out, "head")}.Run(t.Context())
	if err != nil || math.Abs(kept.Rows[0].Change-*doc.Change) > 1e-9 {
		t.Errorf("bisect gave the change %v, and the gate on the folders that it kept gives %+v, error %v", *doc.Change, kept, err)
	}

	b.Bad = parent
	b.Measure = request.Request{Tiers: []results.Tier{results.Cycle}, Workloads: []string{"basic"}}
	if f, err := b.Run(t.Context()); err != nil || f.Outcome != search.Same || f.ExitCode() != 3 {
		t.Errorf("ends that do not differ: got %+v, error %v", f, err)
	}
	b.Measure = request.Request{}
	b.Good = testrepo.Commit(t, "Start again", "guest", "20")
	leaky := testrepo.Commit(t, "Leak elsewhere", "guest", "20 leak@churn")
	b.Bad = testrepo.Commit(t, "Tidy", "guest", "20.0 leak@churn")
	if f, err := b.Run(t.Context()); err != nil || f.Outcome != search.Found || f.Commits[0].Hash != leaky || f.Row.Unit != results.UnitGuestGrowth {
		t.Errorf("a leak on another workload: got %+v, error %v", f, err)
	}
	for want, ends := range map[string][2]string{"give the older commit first": {"main", good}, "the same commit": {good, good}, "cannot build": {good, broken}} {
		b.Good = ends[0]
		b.Bad = ends[1]
		if _, err := b.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestBisectFollowsFuelFromATagOnAReleaseBranch(t *testing.T) {
	program, runs := fake.Program(t)
	testrepo.Enter(t)
	testrepo.Commit(t, "Start", "guest", "20 works")
	testrepo.Git(t, "switch", "--create", "release")
	testrepo.Commit(t, "Release", "VERSION", "1.2.0")
	testrepo.Git(t, "tag", "v1.2.0")
	testrepo.Git(t, "switch", "main")
	testrepo.Commit(t, "Tidy", "guest", "20.1 works")
	culprit := testrepo.Commit(t, "Sort", "guest", "23.1 works")
	testrepo.Commit(t, "Tidy again", "guest", "23.2 works")

	f, err := Bisect{Good: "v1.2.0", Bad: "main", BuildCommand: fake.Build, Schedbench: program}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if f.Outcome != search.Found || f.Commits[0].Hash != culprit || f.Row.Unit != results.UnitGuestFuel || math.Abs(f.Time.Center-0.15) > 0.01 {
		t.Errorf("got %+v", f)
	}
	testbench.WantIn(t, f.Page().Text(0, false), "starts at their merge base", "change:  +14.7% against", "time:    +1")
	testbench.WantIn(t, runs()[1], "rounds=1 verify=false fuel=true")
}
