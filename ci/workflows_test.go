package ci

import (
	"os/exec"
	"path/filepath"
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
