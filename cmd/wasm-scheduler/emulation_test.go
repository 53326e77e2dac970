package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/version"
)

// versionServer is an API server that serves only its version.
type versionServer struct {
	*httptest.Server
	// failures is how many more times it answers 503.
	failures atomic.Int32
	asked    atomic.Int32
}

func startVersionServer(t *testing.T, info version.Info) *versionServer {
	s := &versionServer{}
	routes := http.NewServeMux()
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) {
		s.asked.Add(1)
		if s.failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(info) // The scheduler asks again if this fails.
	})
	s.Server = httptest.NewServer(routes)
	t.Cleanup(s.Close)
	return s
}

func (s *versionServer) startScheduler(t *testing.T, args ...string) *process {
	return start(t, self(t, "wasm-scheduler", append(args, "--master="+s.URL, "--secure-port=0")...))
}

const (
	startedLine   = "Starting Kubernetes Scheduler"
	emulatingLine = "Emulating the API server's older version"
)

func TestEmulatesAnOlderServer(t *testing.T) {
	for name, c := range map[string]struct {
		server   version.Info
		failures int32
		flags    []string
		want     string
	}{
		"the same":            {server: version.Info{Major: "1", Minor: "37"}},
		"newer":               {server: version.Info{Major: "1", Minor: "38"}},
		"a provider's":        {server: version.Info{Major: "1", Minor: "36+"}, want: "1.36"},
		"the oldest":          {server: version.Info{GitVersion: "v1.34.5-own"}, want: "1.34"},
		"itself emulating":    {server: version.Info{Major: "1", Minor: "37", EmulationMajor: "1", EmulationMinor: "35"}, want: "1.35"},
		"briefly unavailable": {server: version.Info{Major: "1", Minor: "36"}, failures: 2, want: "1.36"},
		"with the flag":       {server: version.Info{Major: "1", Minor: "33"}, flags: []string{"--emulated-version=1.34"}},
	} {
		t.Run(name, func(t *testing.T) {
			server := startVersionServer(t, c.server)
			server.failures.Store(c.failures)
			scheduler := server.startScheduler(t, append(c.flags, "-v=1")...)
			scheduler.awaitLog(t, startedLine)
			log := scheduler.log(t)
			if strings.Contains(log, emulatingLine) != (c.want != "") {
				t.Errorf("want it to emulate %q", c.want)
			}
			if c.want != "" && !strings.Contains(log, fmt.Sprintf(`--emulated-version="[%s]"`, c.want)) {
				t.Errorf("the flag is not set to %s", c.want)
			}
		})
	}
}

func TestExitsIfTheServerIsTooOld(t *testing.T) {
	scheduler := startVersionServer(t, version.Info{Major: "1", Minor: "33"}).startScheduler(t)
	scheduler.awaitExit(t, 1)
	wantText(t, scheduler.log(t), "the API server is Kubernetes 1.33", "--emulated-version=1.34")
}

func TestStartsWithoutAServerAndChecksItLater(t *testing.T) {
	t.Parallel()
	for _, minor := range []string{"36", "37"} {
		t.Run("1."+minor, func(t *testing.T) {
			t.Parallel()
			server := startVersionServer(t, version.Info{Major: "1", Minor: minor})
			server.failures.Store(1000)
			scheduler := server.startScheduler(t)
			scheduler.awaitLog(t, startedLine)
			server.failures.Store(0)
			if minor == "36" {
				scheduler.awaitExit(t, 1)
				wantText(t, scheduler.log(t), "Could not read the API server's version", "--emulated-version=1.36")
				return
			}
			scheduler.await(t, "an answer", func() bool { return server.failures.Load() < 0 })
			select {
			case <-scheduler.running.Done():
				t.Error("it exited, though the server has its version")
			case <-time.After(500 * time.Millisecond):
			}
		})
	}
}

func TestPrintingAndWritingNeedNoServer(t *testing.T) {
	server := startVersionServer(t, version.Info{Major: "1", Minor: "33"})
	for _, flag := range []string{"--version", "--version=raw", "--help", "--write-config-to=" + filepath.Join(t.TempDir(), "written.yaml")} {
		server.startScheduler(t, flag).awaitExit(t, 0)
	}
	if server.asked.Load() > 0 {
		t.Error("the server was asked for its version")
	}
}
