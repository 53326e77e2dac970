package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	actionlint, err := exec.LookPath("actionlint")
	if err != nil {
		t.Skip("actionlint is not on PATH")
	}
	files, err := filepath.Glob("workflows/*.yml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no workflow: %v", err)
	}
	if out, err := exec.CommandContext(t.Context(), actionlint, files...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestWorkflowsPinTheirVersions(t *testing.T) {
	files, err := filepath.Glob("workflows/*.yml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no workflow: %v", err)
	}
	floating := regexp.MustCompile(`.*\b(latest|stable)\b.*`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if line := floating.Find(text); line != nil || err != nil {
			t.Errorf("%s has %q, error %v", file, line, err)
		}
	}
}
