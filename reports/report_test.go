package reports

import (
	"os"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
)

func TestReportCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, time := range map[string]string{"old.txt": "100", "new.txt": "200"} {
		if err := os.WriteFile(name, []byte(strings.Repeat("BenchmarkA 1 "+time+" ns/op\n", 10)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		args string
		code exit.Code
		// want is in the output, the error, or else file.
		want, file string
	}{
		{"new.txt", exit.OK, "<!doctype html>", "new.txt.html"},
		{"new.txt --out data/a.csv", exit.OK, "result,comparison", "data/a.csv"},
		{"new.txt --out a.dat --format json", exit.OK, `"formatVersion": 1`, "a.dat"},
		{"new.txt --out -", exit.OK, "<!doctype html>", ""},
		{"new.txt --base old.txt --format markdown", exit.OK, "FAIL: 1 regressed", ""},
		{"new.txt --base old.txt --format text", exit.OK, "FAIL: 1 regressed", ""},
		{"new.txt --base old.txt --format json", exit.OK, `"regressed"`, ""},
		{"", exit.Usage, "needs a result folder", ""},
		{"gone.txt", exit.Usage, "gone.txt: no such file", ""},
		{"new.txt --out a.pdf", exit.Usage, "names no format", ""},
		{"new.txt --out folder/", exit.Usage, "give a file's name", ""},
		{"new.txt --base old.txt --out old.txt", exit.Usage, "is part of the result", ""},
		{"new.txt --base=", exit.Usage, "--base is empty", ""},
		{"new.txt --policy p.yaml", exit.Usage, "needs --base", ""},
	} {
		var out strings.Builder
		cmd := newReportCommand()
		cmd.SetArgs(strings.Fields(test.args))
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		code := exit.CodeOf(cmd.Execute())
		got := out.String()
		if test.file != "" {
			data, err := os.ReadFile(test.file)
			if err != nil || got != test.file+"\n" {
				t.Errorf("report %s printed %q: %v", test.args, got, err)
			}
			got = string(data)
		}
		if code != test.code || !strings.Contains(got, test.want) {
			t.Errorf("report %s: exit %d with %.300q, want exit %d with %q", test.args, code, got, test.code, test.want)
		}
	}
}
