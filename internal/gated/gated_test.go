package gated

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
)

func TestMain(m *testing.M) {
	Serve(func(_ context.Context, flags []string) error {
		switch flags[0] {
		case "panic":
			panic("told to")
		case "refuse":
			return errors.New("told to refuse, with a stack:\ngoroutine 1 [running]:")
		}
		return nil
	})
	os.Exit(m.Run())
}

func TestACrashIsToldFromARefusal(t *testing.T) {
	for flag, want := range map[string]exit.Code{"work": exit.OK, "refuse": exit.Usage, "panic": exit.Failed} {
		file := filepath.Join(t.TempDir(), "answer")
		cmd := exec.CommandContext(t.Context(), os.Args[0], flag)
		cmd.Env = append(cmd.Environ(), Ask(file))
		output, err := cmd.CombinedOutput()
		if got := Answer(file); got != want || (err == nil) != (want == exit.OK) {
			t.Errorf("%s: the answer is %d, want %d; error %v:\n%s", flag, got, want, err, output)
		}
	}
}

func TestOnlyAProgramThatCallsServeServes(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]bool{os.Args[0]: true, goTool: false, "/bin/sh": false, "gated.go": false} {
		if got := Serves(program); got != want {
			t.Errorf("%s: got %t", program, got)
		}
	}
}
