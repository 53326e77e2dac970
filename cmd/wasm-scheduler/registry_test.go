package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

const configHeader = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func writeConfig(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scheduler.yaml")
	check(t, os.WriteFile(path, []byte(configHeader+body), 0o644))
	return path
}

func TestRegistersEachGuest(t *testing.T) {
	registry := runtime.Registry{}
	check(t, registerGuests(registry, ""))
	check(t, registerGuests(registry, writeConfig(t, `
profiles:
- schedulerName: one
  plugins: {multiPoint: {enabled: [{name: A}]}, score: {enabled: [{name: B}]}}
  pluginConfig:
  - {name: A, args: {guestURL: "file://a.wasm"}}
  - {name: B, args: {guestURL: "file://b.wasm"}}
  - {name: InterPodAffinity, args: {hardPodAffinityWeight: 2}}
  - {name: Unused, args: {other: 1}}
- schedulerName: two
  plugins: {multiPoint: {enabled: [{name: A}]}}
  pluginConfig:
  - {name: A, args: {guestURL: "file://c.wasm"}}
`)))
	if got := slices.Sorted(maps.Keys(registry)); !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("registered %q, want A and B", got)
	}
}

func TestFaultyConfigurations(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: ImageLocality, args: {guestURL: "file://a.wasm"}}`: "ImageLocality is an in-tree plugin; give the guest another name",
		`{name: B, args: {guestURL: "file://a.wasm"}}`:             "the profile default-scheduler configures the guest B but does not enable it",
		`{name: A, args: {guest: "file://a.wasm"}}`:                "A is not an in-tree plugin, so its args need a guestURL",
		`{name: A, args: {guestURL: [a]}}`:                         "the args of A: ",
	} {
		path := writeConfig(t, "profiles:\n- plugins: {multiPoint: {enabled: [{name: A}]}}\n  pluginConfig: ["+entry+"]\n")
		if got := fmt.Sprint(registerGuests(runtime.Registry{}, path)); !strings.HasPrefix(got, path+": "+want) {
			t.Errorf("%s:\n got %s\nwant %s", entry, got, want)
		}
	}
}
