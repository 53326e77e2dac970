package history

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testrepo"
)

func resultOf(t *testing.T, text string) *results.Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench.txt")
	testrepo.Write(t, path, text)
	r, err := results.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func add(t *testing.T, s Store, hash string, value float64) string {
	t.Helper()
	path, _, err := s.Add(results.Commit{Hash: hash}, resultOf(t, fmt.Sprintf("BenchmarkA 1 %v ns/op\nBenchmarkB 1 %[1]v ns/op\n", value)))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, s Store) *History {
	t.Helper()
	h, err := s.Load(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestRunsFollowTheCommitGraph(t *testing.T) {
	testrepo.Enter(t)
	commits := testrepo.Line(t, 12)
	s := Store(t.TempDir())
	// Commit 6 was never measured, and commit 2 is filled in last.
	for _, i := range []int{11, 1, 3, 4, 5, 7, 8, 9, 10, 2} {
		add(t, s, commits[i], float64(100+20*(i/6)))
	}
	testrepo.Git(t, "switch", "--create", "side", commits[1])
	add(t, s, testrepo.Commit(t, "Side"), 100)
	testrepo.Git(t, "switch", "main")
	testrepo.Git(t, "merge", "--no-edit", "side")

	h := load(t, s)
	if len(h.Changes) != 2 || len(h.Commits) != 11 || len(h.Warnings) != 1 || !strings.HasPrefix(h.Warnings[0], "1 of the 11 runs are left out") {
		t.Fatalf("got %+v", h)
	}
	if c := h.Changes[0]; h.Commits[c.First].Subject != "Change 7" || h.Commits[c.Earliest].Hash != commits[6] || c.Latest != c.First || math.Abs(c.Size.Center-0.2) > 1e-9 {
		t.Errorf("got %+v, want 20%% more from commit 6 or 7", c)
	}
	if h, err := s.Load(t.Context(), commits[5]); err != nil || h.Runs != 5 {
		t.Errorf("up to commit 5: got %+v, error %v", h, err)
	}
	_, err := s.Load(t.Context(), "nowhere")
	wantError(t, err, `no commit "nowhere"`)

	clone := filepath.Join(t.TempDir(), "shallow")
	testrepo.Git(t, "clone", "--depth=1", "--no-local", ".", clone)
	t.Chdir(clone)
	if h := load(t, s); h.Runs != 11 || !strings.Contains(h.Warnings[0], "--unshallow") {
		t.Errorf("in a shallow clone: %d runs, warnings %q", h.Runs, h.Warnings)
	}
}

func TestAddingTwiceOrAtOnce(t *testing.T) {
	s := Store(filepath.Join(t.TempDir(), "new"))
	commit := results.Commit{Hash: strings.Repeat("a", 40)}
	all := []*results.Result{resultOf(t, "BenchmarkA 1 1 ns/op\n"), resultOf(t, "BenchmarkA 1 3 ns/op\n")}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if _, _, err := s.Add(commit, all[i%2]); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if _, added, err := s.Add(commit, all[0]); added || err != nil {
		t.Errorf("adding again: added %v, error %v", added, err)
	}
	t.Chdir(t.TempDir())
	files, _ := os.ReadDir(filepath.Join(string(s), runsFolder))
	if h := load(t, s); len(files) != 2 || h.Runs != 2 || h.Series[0].Latest().Center != 2 {
		t.Errorf("got the files %v and %+v, want two runs with a median of 2", files, h.Series[0])
	}
}

func TestBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	s := Store("store")
	commit := results.Commit{Hash: strings.Repeat("a", 40)}
	_, err := s.Load(t.Context(), "")
	wantError(t, err, "there is no history in store")
	_, _, err = s.Add(commit, resultOf(t, "BenchmarkA 1 1 ns/op\n--- FAIL: BenchmarkB\n"))
	wantError(t, err, "BenchmarkB")
	_, _, err = s.Add(results.Commit{Hash: "../elsewhere"}, resultOf(t, "BenchmarkA 1 1 ns/op\n"))
	wantError(t, err, "not a commit's hash")

	text, _ := os.ReadFile(add(t, s, commit.Hash, 1))
	_, _, err = s.Accept(commit, ".name:C", "")
	wantError(t, err, "matches no series")
	_, _, err = s.Accept(commit, "(", "")
	wantError(t, err, "write key:value terms")

	testrepo.Write(t, "store/runs/cut.json", string(text[:100]), "store/runs/empty.json", "{}", "store/runs/.left-by-a-kill.json", "{", "store/README.md", "Ours",
		"store/runs/windows.json", "\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n"))
	if h := load(t, s); h.Runs != 2 || len(h.Damaged) != 2 || !strings.Contains(h.Damaged[0], "cut.json is damaged") {
		t.Errorf("got %d runs, and as damaged %q", h.Runs, h.Damaged)
	}
	testrepo.Write(t, "store/runs/new.json", `{"figures": 1, "formatVersion": 3}`)
	_, err = s.Load(t.Context(), "")
	wantError(t, err, "use a newer schedbench")
}

func TestEveryFormatVersionOpens(t *testing.T) {
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for dir, method := range map[string]string{"v1": "1", "v2": "2"} {
		h := load(t, Store(filepath.Join(testdata, dir)))
		var got []string
		for _, s := range h.Series {
			got = append(got, fmt.Sprint(s.Key, s.HigherIsBetter, s.count, s.Latest().Estimate, []string{s.Latest().Machine, s.Latest().Workload}, s.Latest().Method, s.Accepted != nil))
		}
		want := []string{
			"{Cycle/plugin=Mine/workload=basic/nodes=500/arm=wasm ns/op native} false false {2.5 2.4 2.6 6} [ 0123456789ab] " + method + " true",
			"{Cycle/plugin=Mine/workload=basic/nodes=500/arm=wasm B/op } false true {64 64 64 6} [ 0123456789ab] " + method + " false",
			"{Copy MB/s } true false {120 -Inf +Inf 1} [Chip, linux/amd64, GOMAXPROCS 2 ] 0 false",
		}
		if !slices.Equal(got, want) || h.Commits[0].Subject != "Score by tier" || h.Series[0].Accepted.Reason != "It reads taints now" {
			t.Errorf("%s: got\n%s\nat %v", dir, strings.Join(got, "\n"), h.Commits)
		}
	}
}

func TestAnAcceptanceCountsFromWhereItWasMerged(t *testing.T) {
	testrepo.Enter(t)
	s := Store(t.TempDir())
	first := testrepo.Commit(t, "First")
	add(t, s, first, 100)
	accept := func(hash, match string) {
		if _, _, err := s.Accept(results.Commit{Hash: hash}, match, "why"); err != nil {
			t.Fatal(err)
		}
	}
	testrepo.Git(t, "switch", "--create", "side")
	accept(testrepo.Commit(t, "Intended"), ".name:A")
	if h, _ := s.Load(t.Context(), first); h.Series[0].Accepted.At != 1 {
		t.Errorf("on the pull request: got %+v, want it after the last commit", h.Series[0].Accepted)
	}
	testrepo.Git(t, "switch", "main")
	add(t, s, testrepo.Commit(t, "Second"), 100)
	if h := load(t, s); h.Series[0].Accepted != nil || !strings.Contains(h.Warnings[0], "does not count") {
		t.Errorf("before the merge: got %+v and %q", h.Series[0].Accepted, h.Warnings)
	}
	testrepo.Git(t, "merge", "--no-edit", "side")
	add(t, s, testrepo.Commit(t, "Later"), 120)
	if h := load(t, s); h.Series[0].Accepted.At != 2 || h.Series[1].Accepted != nil {
		t.Errorf("after the merge: got %+v and %+v", h.Series[0].Accepted, h.Series[1].Accepted)
	}
}
