package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTheCommandSurvivesAShell(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not on PATH")
	}
	words := []string{"plain.txt", "two words", "it's", "$HOME", "*", `{"a": true}`, "two\nlines, it's a \\", "HEAD^", "", "\"tab\t\""}
	line := Line(append([]string{"printf", `%s\0`}, words...))
	out, err := exec.CommandContext(t.Context(), bash, "-c", line).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) || strings.Contains(line, "\n") {
		t.Errorf("%s: got %q, error %v", line, got, err)
	}
}
