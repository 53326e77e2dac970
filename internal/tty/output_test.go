package tty

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func TestTextStaysTextHoweverItIsCut(t *testing.T) {
	const text, want = "a\x1b]0;title\a\r\x9b\u009b\u202e\té 5 µs\n", `a\x1b]0;title\a\r\x9b\u009b\u202e` + "\té 5 µs\n"
	for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		var out strings.Builder
		if _, err := io.Copy(Unescaped(Text(&out)), in); err != nil || out.String() != want {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
	if got := Line("a\nb\x1b\u202e\xff"); got != `a b\x1b\u202e\xff` {
		t.Errorf("got the line %q", got)
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	const want = "\x1b\x7f\u0085\u202e\u2028"
	var out strings.Builder
	var got string
	if json.NewEncoder(Text(&out)).Encode(want) != nil || json.Unmarshal([]byte(out.String()), &got) != nil || got != want {
		t.Errorf("%s reads as %q", &out, got)
	}
}

func TestAClosedPipeIsNoError(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil || r.Close() != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fprint(Text(w), "unread"); err != nil || w.Close() != nil {
		t.Error(err)
	}
	if _, err := fmt.Fprint(Text(w), "lost"); err == nil {
		t.Error("any other failure must show")
	}
}
