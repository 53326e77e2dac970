package perf_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
)

// The tests in this file give a run the scheduler configuration of a production cluster.

// mockExtender lets every node pass, and notes the verbs that it is asked for with the right password.
type mockExtender struct {
	*httptest.Server
	mu    sync.Mutex
	verbs map[string]bool
}

func startExtender(t *testing.T) *mockExtender {
	m := &mockExtender{verbs: map[string]bool{}}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.verbs[r.URL.Path] = true
		if r.URL.Path == "/moved/filter" {
			http.Redirect(w, r, m.at("0.0.0.0", "SECRET")+"/filter", http.StatusTemporaryRedirect)
			return
		}
		var args extenderv1.ExtenderArgs
		if _, password, _ := r.BasicAuth(); password != "SECRET" || json.NewDecoder(r.Body).Decode(&args) != nil {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(w).Encode(extenderv1.ExtenderFilterResult{NodeNames: args.NodeNames}) // The run fails if this does.
	}))
	t.Cleanup(m.Close)
	return m
}

// at is the extender's URL by that host. The host 0.0.0.0 leads to it too, but is not a loopback address.
func (m *mockExtender) at(host, password string) string {
	return strings.Replace(m.URL, "127.0.0.1", "me:"+password+"@"+host, 1)
}

func (m *mockExtender) asked() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(slices.Sorted(maps.Keys(m.verbs)), " ")
}

func extenderConfig(url string) string {
	return configHeader + fmt.Sprintf("extenders:\n- {urlPrefix: %q, filterVerb: filter, bindVerb: bind, preemptVerb: preempt, nodeCacheCapable: true}\n", url)
}

// assertNoSecret looks through every file of a result folder.
func assertNoSecret(t *testing.T, dir string) {
	t.Helper()
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if strings.Contains(string(content), "SECRET") {
			t.Errorf("%s has the secret", name)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAnExtenderNeverBindsOrPreempts(t *testing.T) {
	t.Parallel()
	for tier, workload := range map[results.Tier]string{results.Scheduler: "preemption", results.Cluster: "basic"} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			extender := startExtender(t)
			o := small(t, tier, "NodeNumber")
			o.Workloads = []string{workload}
			o.WarmupPods = 0
			o.Pods = 16
			o.Arms = []string{results.ArmNative, results.ArmControl}
			if tier == results.Cluster {
				o.WarmupPods = 4
			}
			o.SchedulerConfig = writeFile(t, "scheduler.yaml", extenderConfig(extender.at("127.0.0.1", "SECRET")))
			mustRun(t, o)
			if extender.asked() != "/filter" {
				t.Errorf("the extender was asked for %q", extender.asked())
			}
			assertNoSecret(t, o.Out)
		})
	}
}

func TestNothingGoesToAnotherMachineUnasked(t *testing.T) {
	t.Setenv("NO_PROXY", "*")
	server := startExtender(t)
	remote := server.at("0.0.0.0", "SECRET")
	guest := fmt.Sprintf("profiles: [{plugins: {multiPoint: {enabled: [{name: Mine}]}}, pluginConfig: [{name: Mine, args: {guestURL: %q}}]}]", remote)
	for _, plugin := range []string{"NodeNumber", "Mine"} {
		_, err := perf.Run(t.Context(), fieldCase(t, results.Scheduler, plugin, configHeader+guest))
		if text := fmt.Sprint(err); !strings.Contains(text, "give --allow-remote to download it") || strings.Contains(text, "SECRET") {
			t.Errorf("measuring %s: got the error %v", plugin, err)
		}
	}
	redirecting := startExtender(t)
	mustFail(t, fieldCase(t, results.Scheduler, "NodeNumber", extenderConfig(redirecting.URL+"/moved")), "code 307")

	o := fieldCase(t, results.Scheduler, "NodeNumber", extenderConfig(remote))
	unasked := mustRun(t, o).Run.Plan.Comparisons[0]
	if server.asked() != "" || !strings.Contains(fmt.Sprint(unasked.SchedulerNotes), "is left out") {
		t.Errorf("the server was asked for %q, and the notes are %q", server.asked(), unasked.SchedulerNotes)
	}
	o.AllowRemote = true
	o.Out = filepath.Join(t.TempDir(), "allowed")
	if allowed := mustRun(t, o).Run.Plan.Comparisons[0]; server.asked() != "/filter" || allowed.Key() == unasked.Key() {
		t.Errorf("the server was asked for %q, or the two runs pass for alike", server.asked())
	}
}

func TestGuestsAreDownloadedWithTheirPasswords(t *testing.T) {
	t.Parallel()
	file, err := builtin.File(t.Context(), "NodeNumber", results.ArmWasm)
	if err != nil {
		t.Fatal(err)
	}
	code, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "SECRET" {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		_, _ = w.Write(code) // The run fails if this does.
	}))
	defer server.Close()
	// The measured guest needs no hash, since the run pins the one that it inspects.
	const profile = `profiles:
- plugins: {multiPoint: {enabled: [{name: Mine}, {name: Other}]}}
  pluginConfig:
  - {name: Mine, args: {guestURL: %[1]q, compilationCacheDir: %[3]q}}
  - {name: Other, args: {guestURL: %[1]q, guestSHA256: %[2]q, compilationCacheDir: %[3]q}}
`
	location := "http://me:SECRET@" + server.Listener.Addr().String() + "/mine.wasm?token=SECRET"
	compiled := t.TempDir()
	options := func(hash string) perf.Options {
		o := fieldCase(t, results.Scheduler, "Mine", configHeader+fmt.Sprintf(profile, location, hash, compiled))
		o.Arms = []string{results.ArmNone, results.ArmWasm}
		return o
	}
	_, err = perf.Run(t.Context(), options(""))
	if text := fmt.Sprint(err); errors.Is(err, perf.ErrFailed) || !strings.Contains(text, "set guestSHA256") || strings.Contains(text, "SECRET") {
		t.Errorf("without a hash, got the error %v", err)
	}
	o := options(fmt.Sprintf("%x", sha256.Sum256(code)))
	mustRun(t, o)
	assertNoSecret(t, o.Out)
}

func TestAnExtenderThatFailsIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	o := fieldCase(t, results.Scheduler, "NodeNumber", extenderConfig(startExtender(t).at("127.0.0.1", "OLD-SECRET")))
	if _, failure := mustFail(t, o, "an extender of the scheduler configuration failed", "REDACTED@127.0.0.1", "403"); failure.Round != 1 {
		t.Errorf("got %+v", failure)
	}
	assertNoSecret(t, o.Out)
}

func TestOnlyTheMeasuredProfileGetsThePlugin(t *testing.T) {
	t.Parallel()
	const others = `- schedulerName: gpu
- schedulerName: gang
  plugins: {multiPoint: {enabled: [{name: Coscheduling}]}}
  pluginConfig: [{name: Coscheduling, args: {permitWaitingTimeSeconds: 10}}]
- schedulerName: elsewhere
  plugins: {multiPoint: {enabled: [{name: Theirs}]}}
  pluginConfig: [{name: Theirs, args: {guestURL: 'file:///nowhere/theirs.wasm'}}]
`
	const original = configHeader + "profiles:\n" + others + "- schedulerName: packer\n"
	o := fieldCase(t, results.Scheduler, "NodeNumber", original)
	o.Arms = []string{results.ArmWasm}
	o.SchedulerName = "packer"
	folder := mustRun(t, o)
	c := folder.Run.Plan.Comparisons[0]
	if instances := sampleOf(t, folder, results.ArmWasm).Guest.Instances; instances != 1 || !slices.Equal(c.ProfilesLeftOut, []string{"gang", "elsewhere"}) {
		t.Errorf("the guest has %d instances, and the profiles left out are %q", instances, c.ProfilesLeftOut)
	}
	// Coscheduling is a real plugin, and no slip for GangScheduling.
	if notes := strings.Join(c.SchedulerNotes, "\n"); !strings.Contains(notes, "it enables Coscheduling") || strings.Contains(notes, "did you mean") {
		t.Errorf("the notes are\n%s", notes)
	}
	shipped := string(must(os.ReadFile(filepath.Join(o.Out, "configs", "NodeNumber_"+c.Workload+"_wasm.yaml"))))
	if added, kept := strings.CutPrefix(shipped, original); !kept || !strings.Contains(added, "WasmNodeNumber") {
		t.Errorf("the file to ship is\n%s", shipped)
	}
}

func TestArgumentsThatAGuestDoesNotCoverAreWrongUsage(t *testing.T) {
	t.Parallel()
	o := fieldCase(t, results.Cycle, "NodeAffinity", configHeader+"profiles: [{pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {}}}]}]")
	o.Arms = []string{results.ArmNative, results.ArmWasm}
	dir, err := perf.Run(t.Context(), o)
	if text := fmt.Sprint(err); dir != "" || !strings.Contains(text, "scheduler.yaml: the built-in guest wasm of NodeAffinity does not cover") || !strings.Contains(text, "addedAffinity") {
		t.Errorf("got the folder %q and the error %v", dir, err)
	}
	// The in-tree plugin would not get these.
	o = small(t, results.Cycle, "NodeResourcesFit")
	o.Arms = nil
	o.GuestConfig = `{"scoringStrategy": {"type": "MostAllocated"}}`
	if _, err := perf.Run(t.Context(), o); !strings.Contains(fmt.Sprint(err), "takes no configuration of its own") {
		t.Errorf("got the error %v", err)
	}
}
