package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type rule struct {
	Name   string         `yaml:"name"`
	Rounds At[int]        `yaml:"rounds"`
	Nodes  OneOrMore[int] `yaml:"nodes"`
	Limit  *float64       `yaml:"limit"`
	Wait   time.Duration  `yaml:"wait"`
	Strict bool           `json:"strict,omitempty"`
}

type document struct {
	Rules  []rule            `yaml:"rules"`
	Labels map[string]string `yaml:"labels"`
}

func decode(text string) (document, error) {
	var doc document
	root, err := Parse("f.yaml", []byte(text))
	if err == nil {
		err = root.Decode(&doc)
	}
	return doc, err
}

func TestDecode(t *testing.T) {
	got, err := decode(`---
rules:
- &first # a comment
  name: no
  rounds: 1_000
  nodes: 5
  limit: 0.5
- <<: *first
  name: 1.10
  nodes: [1e2, "7"]
  limit:
  wait: 2s
  strict: yes
labels: {n: 1}
---
`)
	if err != nil {
		t.Fatal(err)
	}
	at := func(value, line int) At[int] { return At[int]{value, Pos{"f.yaml", line}} }
	want := document{
		Rules: []rule{
			{Name: "no", Rounds: at(1000, 5), Nodes: OneOrMore[int]{at(5, 6)}, Limit: new(0.5)},
			{Name: "1.10", Rounds: at(1000, 5), Nodes: OneOrMore[int]{at(100, 10), at(7, 10)}, Wait: 2 * time.Second, Strict: true},
		},
		Labels: map[string]string{"n": "1"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"rules:\n- name: a\n  round: 3":                  `3: unknown key "round"; did you mean "rounds"?`,
		"Rules: []":                                      `1: unknown key "Rules"; did you mean "rules"?`,
		"zebra: 1":                                       `1: unknown key "zebra"; the choices are rules, labels`,
		"rules: []\nrules: []":                           `2: invalid YAML in "rules: []": mapping key "rules" already defined at line 1`,
		"- a":                                            `1: the file must be a mapping with the keys rules, labels, but is a list`,
		"rules: 3":                                       `1: rules must be a list, but is "3"`,
		"rules:\n-\n- name: a":                           `2: an item of rules is empty; fill it in or remove it`,
		"rules:\n- rounds: 1.5":                          `2: rounds must be a whole number, but is "1.5"`,
		"rules:\n- rounds: 5.000":                        `2: rounds must be a whole number, but is "5.000"`,
		"rules:\n- rounds: 1,000":                        `2: rounds must be a whole number, but is "1,000"`,
		"rules:\n- rounds: 010":                          `2: rounds must be a whole number without a leading zero, which YAML reads as octal, but is "010"`,
		"rules:\n- rounds: 1e30":                         `2: rounds must be a whole number, but is "1e30"`,
		"rules:\n- limit: nan":                           `2: limit must be a number, but is "nan"`,
		"rules:\n- limit: .inf":                          `2: limit must be a number, but is ".inf"`,
		"rules:\n- limit: ''":                            `2: limit must be a number, but is ""`,
		"rules:\n- rounds: '010'":                        `2: rounds must be a whole number without a leading zero, which YAML reads as octal, but is "010"`,
		"```yaml\nrules: []\n```":                        "1: invalid YAML in \"```yaml\": found character that cannot start any token",
		"rules:\n- name:\u00a0a\n  wait: 1s":             `2: invalid YAML: a no-break space follows the colon; use an ordinary space`,
		"rules:\n- name: é\n  wait: \x1b":                `3: invalid YAML in "  wait: \x1b": control characters are not allowed (value: 27)`,
		"rules:\n- wait: 5":                              `2: wait must be a duration with its unit, such as 250ms or 2s, but is "5"`,
		"rules:\n- strict: 1":                            `2: strict must be true or false, but is "1"`,
		"rules:\n- name: [a]":                            `2: name must be a single value, but is a list`,
		"rules:\n- nodes: []":                            `2: nodes is an empty list; give it an item, or leave it out`,
		"rules: []\n---\nrules: []":                      `3: a second YAML document starts here; remove the "---" above it, or move it to a file of its own`,
		"rules: &a\n- *a":                                `2: invalid YAML in "- *a": anchor 'a' value contains itself`,
		"labels:\n  <<: 3":                               `2: invalid YAML in "  <<: 3": map merge requires map or sequence of maps as the value`,
		"labels:\n  a: b\n  c: *d\n  e: f":               `3: invalid YAML in "  c: *d": unknown anchor 'd' referenced`,
		"labels:\n  a: b\n\tc: d\n":                      `3: invalid YAML in "\tc: d": found a tab character that violates indentation (while scanning a plain scalar from line 2)`,
		"rules:\n- name: a\n  wait: 1s\n limit: 2\nx: 1": `4: invalid YAML in " limit: 2": did not find expected key (while parsing a block mapping from line 1)`,
	} {
		if _, err := decode(text); err == nil || err.Error() != "f.yaml:"+want {
			t.Errorf("%q:\n got %v\nwant f.yaml:%s", text, err, want)
		}
	}
}

func TestAliasBombsAreRefused(t *testing.T) {
	lists := "a0: &a0 [x, x]\n"
	merges := "a0: &a0 {x: x}\n"
	for i := 1; i < 100; i++ {
		lists += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for _, bomb := range []string{lists, merges} {
		if _, err := Parse("f.yaml", []byte(bomb)); err == nil || !strings.Contains(err.Error(), "excessive aliasing") {
			t.Errorf("%.30q: got %v", bomb, err)
		}
	}
}

func TestReadRefusesALargeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.yaml")
	if err := os.WriteFile(path, []byte(strings.Repeat("#", MaxSize+1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.HasSuffix(err.Error(), "limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestIgnoringCase(t *testing.T) {
	root, err := Parse("f.yaml", []byte("RULES:\n- Name: a\n- Name: b\n  name: c"))
	if err != nil {
		t.Fatal(err)
	}
	var doc document
	err = root.IgnoringCase().Decode(&doc)
	if doc.Rules[0].Name != "a" || err == nil || !strings.HasPrefix(err.Error(), `f.yaml:4: the key "name" is already on line 3`) {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestNearest(t *testing.T) {
	names := []string{"nodes", "pods", "warmupPods", "NodeUnschedulable"}
	for name, want := range map[string]string{
		"ndoes": "nodes", "pod": "pods", "warm_up_pods": "warmupPods", "warmup": "warmupPods",
		"unschedulable": "NodeUnschedulable", "zebra": "", "": "",
	} {
		if got := Nearest(name, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
