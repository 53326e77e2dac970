package plugin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/plugin"
)

func fenced(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// TestTheManualsGuestBuildsAndRuns follows the page in a module of its own.
func TestTheManualsGuestBuildsAndRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds a guest")
	}
	page := string(must(os.ReadFile("../docs/writing-a-guest.md")))
	parent := t.TempDir()
	dir := filepath.Join(parent, "tier")
	sources := fenced(page, "go")
	check(t, os.Mkdir(dir, 0o700))
	check(t, os.Symlink(must(filepath.Abs("..")), filepath.Join(parent, "schedbench")))
	check(t, os.WriteFile(filepath.Join(dir, "main_test.go"), []byte(sources[1]), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(sources[0]+strings.Join(sources[2:5], "")), 0o600))
	cmd := exec.Command("sh", "-ec", fenced(page, "console")[0])
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOSUMDB=off", "GOWORK=off", "GOFLAGS=-trimpath")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	gold := newNode("gold")
	pod := newPod("p")
	gold.Labels = map[string]string{"tier": "gold"}
	pod.Labels = map[string]string{"tier": "gold"}
	w := newWorld(t, gold, newNode("plain"))
	w.bind(newPod("other"), "gold")
	p := w.load(argsFor(filepath.Join(dir, "tier.wasm"), ""))
	state, nodes := w.begin(p, pod)
	wantStatus(t, "the gold node", p.Filter(w.ctx, state, pod, nodes[0]), "Success")
	wantStatus(t, "the plain node", p.Filter(w.ctx, state, pod, nodes[1]), "UnschedulableAndUnresolvable: node(s) were of another tier")
	if score, _ := p.Score(w.ctx, state, pod, nodes[0]); score != 99 {
		t.Errorf("a node with one pod scores %d", score)
	}
}

func TestTheManualNamesEveryArgument(t *testing.T) {
	page := string(must(os.ReadFile("../docs/guest-interface.md")))
	names := plugin.ExtensionPoints()
	for field := range reflect.TypeFor[plugin.Args]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	for _, name := range names {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the page does not name %s", name)
		}
	}
}
