package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/util/compatibility"
)

const manualPath = "../../docs/wasm-scheduler.md"

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

// ownSchedulerExample returns the code in one language of the manual's section on one's own scheduler.
func ownSchedulerExample(t *testing.T, language string) string {
	match := regexp.MustCompile("(?s)## In your own scheduler\n.*?```" + language + "\n(.*?)```").FindStringSubmatch(read(t, manualPath))
	if match == nil {
		t.Fatalf("the manual has no example in %s", language)
	}
	return match[1]
}

// The program is a part of the test binary, which saves linking Kubernetes once more.
func TestTheManualShowsTheSchedulerThatIsTested(t *testing.T) {
	if ownSchedulerExample(t, "go") != strings.Replace(read(t, "own_scheduler_test.go"), "ownSchedulerMain", "main", 1) {
		t.Error("the manual's program differs from own_scheduler_test.go")
	}
}

func TestTheManualStatesTheVersionsThatKubernetesCanEmulate(t *testing.T) {
	oldest, own := supportedVersions()
	if allowed := compatibility.DefaultBuildEffectiveVersion().AllowedEmulationVersionRange(); !strings.HasPrefix(allowed, oldest.String()) {
		t.Errorf("the oldest version is %s, but Kubernetes allows %s", oldest, allowed)
	}
	if want := fmt.Sprintf("| %s to %s |", oldest, own.SubtractMinor(1)); !strings.Contains(read(t, manualPath), want) {
		t.Errorf("the manual lacks %s", want)
	}
}
