package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/testcluster"
)

// TestMain lets the test binary serve as etcd, as the scheduler, and as the manual's own scheduler.
func TestMain(m *testing.M) {
	testcluster.ServeEtcdIfAsked()
	switch os.Args[0] {
	case "wasm-scheduler":
		main()
	case "own-scheduler":
		ownSchedulerMain()
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

// These tests share an image and API servers, which are slow to make.
func TestInACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: links the image's binary, and starts API servers")
	}
	scheduler := makeSchedulerImage(t)
	t.Run("the image", func(t *testing.T) { testSchedulerImage(t, scheduler) })
	t.Run("of the same version", func(t *testing.T) {
		c := startCluster(t)
		t.Run("the manifest", func(t *testing.T) { testManifest(t, c, scheduler) })
		t.Run("several guests", func(t *testing.T) { testSeveralGuests(t, c) })
		t.Run("a failing guest", func(t *testing.T) { testFailingGuest(t, c) })
		t.Run("one's own scheduler", func(t *testing.T) { testOwnScheduler(t, c) })
	})
	t.Run("of the version before", func(t *testing.T) {
		_, own := supportedVersions()
		testManifestOnOlderServer(t, startCluster(t, "--emulated-version="+own.SubtractMinor(1).String()), scheduler)
	})
}

// startAsAdmin runs one of the programs in TestMain at -v=2, with a whole configuration but for its connection.
func (c *cluster) startAsAdmin(t *testing.T, program, config string, flags ...string) *process {
	kubeconfig := writeKubeconfig(t, c.config)
	path := filepath.Join(t.TempDir(), "scheduler.yaml")
	check(t, os.WriteFile(path, fmt.Appendf(nil, "%sclientConnection: {kubeconfig: %q}\n", config, kubeconfig), 0o600))
	return startServing(t, self(t, program, append(flags, "--config", path, "--leader-elect=false", "-v=2")...), kubeconfig)
}

// The in-tree scores and NodeUnschedulable are off, so only the guests can place the pods as expected.
const profiles = `
profiles:
- schedulerName: matching
  plugins:
    multiPoint:
      enabled: [{name: Number}, {name: Cordon}]
      disabled: [{name: NodeUnschedulable}]
    score:
      enabled: [{name: Number}]
      disabled: [{name: "*"}]
  pluginConfig:
  - {name: Number, args: {guestURL: %[1]q, guestSHA256: %[2]q}}
  - {name: Cordon, args: {guestURL: "file://%[3]s"}}
- schedulerName: reversed
  plugins:
    multiPoint:
      enabled: [{name: Number}]
    score:
      enabled: [{name: Number}]
      disabled: [{name: "*"}]
  pluginConfig:
  - {name: Number, args: {guestURL: %[1]q, guestSHA256: %[2]q, guestConfig: '{"reverse": true}'}}
`

func testSeveralGuests(t *testing.T, c *cluster) {
	number, hash := serveGuest(t, "NodeNumber")
	cordon, err := builtin.File(t.Context(), "NodeUnschedulable", "wasm")
	check(t, err)
	scheduler := c.startAsAdmin(t, "wasm-scheduler", configHeader+fmt.Sprintf(profiles, number, hash, cordon))
	for i := range 12 {
		digit := 1 + i%2
		for profile, want := range map[string]int{"matching": digit, "reversed": 3 - digit} {
			wantNode(t, c.attempt(t, scheduler, newPod(fmt.Sprintf("%s-%d-%d", profile, i, digit), profile)), fmt.Sprint("node-", want))
		}
	}

	// The guest's filter keeps a pod waiting, and its events bring the pod back.
	pinned := c.attempt(t, scheduler, onlyOn("node-3", newPod("pinned-3", "matching")))
	wantText(t, pinned.Status.Conditions[0].Message, "1 node(s) were unschedulable")
	c.patchNode(t, "node-3", `{"spec": {"unschedulable": false}}`)
	defer c.patchNode(t, "node-3", `{"spec": {"unschedulable": true}}`)
	scheduler.await(t, "it tried the pod again", func() bool { return c.latest(t, pinned).Spec.NodeName == "node-3" })
	wantNoCredentialsShown(t, c, scheduler)
}

// testOwnScheduler runs the manual's program with the manual's configuration.
func testOwnScheduler(t *testing.T, c *cluster) {
	location, hash := serveGuest(t, "NodeNumber")
	config := strings.Replace(ownSchedulerExample(t, "yaml"), "file:///guests/mine.wasm", fmt.Sprintf("%q\n      guestSHA256: %q", location, hash), 1)
	c.createNode(t, "node-4", false)
	c.patchNode(t, "node-4", `{"metadata": {"labels": {"retired": ""}}}`)
	scheduler := c.startAsAdmin(t, "own-scheduler", config)
	for i := range 6 {
		digit := 1 + i%2
		wantNode(t, c.attempt(t, scheduler, newPod(fmt.Sprintf("own-%d-%d", i, digit), "my-scheduler")), fmt.Sprint("node-", digit))
	}
	refused := c.attempt(t, scheduler, onlyOn("node-4", newPod("own-4", "my-scheduler")))
	wantText(t, refused.Status.Conditions[0].Message, "1 node(s) were retired")
	wantNoCredentialsShown(t, c, scheduler)
}
