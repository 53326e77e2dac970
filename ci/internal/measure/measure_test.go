package measure

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/ci/internal/scratch"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
)

func TestMain(m *testing.M) {
	fake.Serve()
	os.Exit(m.Run())
}

// programSession has the fake as both of its programs. runs lists what they were asked.
func programSession(t *testing.T) (s *Session, runs func() []string) {
	program, runs := fake.Program(t)
	t.Setenv(fake.WasmVariable, "20")
	folder, err := scratch.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = folder.Close() })
	built := builder.Build{Kind: builder.Program, Path: program}
	return &Session{
		Base: built, Head: built, Schedbench: program,
		Request: request.Request{Arms: []string{results.ArmNative, results.ArmWasm}},
		Scratch: folder, Dir: folder.Dir, Progress: io.Discard,
	}, runs
}

// guestSession measures two guests of the fake.
func guestSession(t *testing.T, base, head string) *Session {
	s, _ := programSession(t)
	s.Base = builder.Build{Kind: builder.Guest, Path: testbench.WriteFile(t, "base.wasm", base)}
	s.Head = builder.Build{Kind: builder.Guest, Path: testbench.WriteFile(t, "head.wasm", head)}
	s.Request = request.Request{
		Arms:   []string{Base, Head},
		Guests: []request.Guest{{Arm: Base, File: s.Base.Path}, {Arm: Head, File: s.Head.Path}},
	}
	return s
}

func unhurried(rounds int) Batch {
	later := awake.Now().Add(time.Hour)
	return Batch{Tier: results.Cycle, Rounds: rounds, Target: later, Deadline: later}
}

func TestProgramsTakeTurnsAtGoingFirst(t *testing.T) {
	s, runs := programSession(t)
	if _, _, err := s.Take(t.Context(), unhurried(5)); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"01-head cycle basic rounds=2 verify=true", "01-base cycle basic rounds=2 verify=false",
		"02-base cycle basic rounds=2 verify=false", "02-head cycle basic rounds=2 verify=false",
		"03-head cycle basic rounds=1 verify=false", "03-base cycle basic rounds=1 verify=false",
	}
	got := runs()
	if len(got) != len(want) {
		t.Fatalf("the runs are %q", got)
	}
	for i := range want {
		if !strings.HasPrefix(got[i], want[i]) {
			t.Errorf("run %d is %q, want %q", i, got[i], want[i])
		}
	}
}

func TestAfterTheDeadlineOnlyTheFirstTurnIsTaken(t *testing.T) {
	s, runs := programSession(t)
	if _, _, err := s.Take(t.Context(), Batch{Tier: results.Cycle, Rounds: 6, Deadline: awake.Now()}); err != nil {
		t.Fatal(err)
	}
	if got := runs(); len(got) != 2 {
		t.Errorf("the runs are %q, want one of each side", got)
	}
}

func TestOnlyGuestsAreRecordedAsAPair(t *testing.T) {
	programs, _ := programSession(t)
	for s, paired := range map[*Session]bool{programs: false, guestSession(t, "20", "30"): true} {
		base, head, err := s.Take(t.Context(), unhurried(2))
		if err != nil {
			t.Fatal(err)
		}
		id := base.Folders[0].Run.PairID
		if id != head.Folders[0].Run.PairID || (id != "") != paired {
			t.Errorf("paired is %v, and the IDs are %q and %q", paired, id, head.Folders[0].Run.PairID)
		}
	}
}

func TestAnOptionalBatchIsExcusedOnlyIfTheBaseFails(t *testing.T) {
	for _, test := range []struct {
		base, head string
		excused    bool
	}{
		{"20 fail", "20", true},
		{"20", "20 fail", false},
	} {
		batch := unhurried(2)
		batch.Optional = true
		_, _, err := guestSession(t, test.base, test.head).Take(t.Context(), batch)
		if errors.Is(err, ErrNoBase) != test.excused || exit.CodeOf(err) != exit.Failed {
			t.Errorf("base %q and head %q: exit code %v, %v", test.base, test.head, exit.CodeOf(err), err)
		}
	}
}

func TestALongRunKeepsSayingHowFarItHasCome(t *testing.T) {
	defer func(usual time.Duration) { progressInterval = usual }(progressInterval)
	progressInterval = 20 * time.Millisecond
	var progress strings.Builder
	s := guestSession(t, "20", "20 dawdle")
	s.Progress = &progress
	if _, _, err := s.Take(t.Context(), unhurried(8)); err != nil {
		t.Fatal(err)
	}
	testbench.WantIn(t, progress.String(), "the cycle tier: verifying that the answers agree, after ", "the cycle tier: round 7 of 8, after ")
}
