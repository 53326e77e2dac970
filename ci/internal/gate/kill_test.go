package gate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/internal/testbench"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// killGate starts a gate, waits for the child whose line in the log ends in its
// process id, kills the gate, and waits until that child and all files are gone.
func killGate(t *testing.T, g Gate, runs func() []string) {
	t.Helper()
	gate := exec.CommandContext(t.Context(), g.Schedbench, "gate", g.Against, g.Base, g.Head)
	if err := gate.Start(); err != nil {
		t.Fatal(err)
	}
	var child string
	eventually(t, "the child has started", func() (found bool) {
		_, child, found = strings.Cut(runs()[0], "pid=")
		return found
	})
	if left, _ := os.ReadDir(os.TempDir()); len(left) == 0 {
		t.Error("the gate has no temporary folder to leave behind")
	}
	if err := gate.Process.Signal(syscall.SIGKILL); err != nil || gate.Wait() == nil {
		t.Fatalf("the gate was not killed: %v", err)
	}
	eventually(t, "the temporary folders are gone", func() bool {
		left, err := os.ReadDir(os.TempDir())
		return err == nil && len(left) == 0
	})
	// It had a minute to live. Where nothing reaps orphans it stays, as a zombie.
	if stat, err := os.ReadFile("/proc/" + child + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
		t.Errorf("the child lives on: %s", stat)
	}
}

func TestKilledWhileMeasuring(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for the janitor")
	}
	g, runs := fakeGate(t)
	g.Base = testbench.WriteFile(t, "old.wasm", "20")
	g.Head = testbench.WriteFile(t, "new.wasm", "20 hang")
	killGate(t, g, runs)
}

func TestKilledWhileBuilding(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for the janitor")
	}
	g, runs := fakeGate(t)
	enterRepository(t, g.Schedbench)
	slowGo := testbench.WriteFile(t, "go", "#!/bin/sh\necho pid=$$ >\"$"+fake.LogVariable+"\"\nexec sleep 60\n")
	if err := os.Chmod(slowGo, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(slowGo)+string(os.PathListSeparator)+os.Getenv("PATH"))
	g.Against = "HEAD"
	killGate(t, g, runs)
}
