package dump

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var sample = string(must(os.ReadFile("testdata/cluster.yaml")))

func readWith(t *testing.T, keep Keep, stdin io.Reader, paths ...string) (*imported.Cluster, []string, error) {
	d, err := Find(paths, stdin)
	if err != nil {
		return nil, nil, err
	}
	return d.Read(t.Context(), keep, io.Discard)
}

func read(t *testing.T, stdin string, paths ...string) (*imported.Cluster, error) {
	cluster, _, err := readWith(t, Keep{}, strings.NewReader(stdin), paths...)
	return cluster, err
}

// stored returns all that a dump is imported as.
func stored(t *testing.T, stdin string, paths ...string) string {
	t.Helper()
	cluster, err := read(t, stdin, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return string(must(json.MarshalIndent(cluster, "", " ")))
}

func TestWhatIsKept(t *testing.T) {
	c := must(read(t, sample, Stdin))
	if len(c.Nodes) != 1 || len(c.Running) != 1 || len(c.Pending) != 1 {
		t.Fatalf("there are %d nodes, %d running and %d pending pods", len(c.Nodes), len(c.Running), len(c.Pending))
	}
	node := c.Nodes[0]
	web := c.Object(c.Running[0])
	report := c.Object(c.Pending[0])
	resources := web.Spec.Containers[0].Resources
	spread := web.Spec.TopologySpreadConstraints[0]
	for what, pair := range map[string][2]string{
		"the node":      {fmt.Sprint(node.Spec.Taints[0].Key, " ", node.Status.Allocatable.Cpu(), node.Status.Images, node.Status.Conditions[0].Type), "spot 3920m [{[images.example/web:v1] 114000000}]Ready"},
		"the namespace": {fmt.Sprint(c.Namespaces[1].Labels), "map[team:shop]"},
		"the pod":       {fmt.Sprint(web.Spec.NodeName, web.Labels, web.Spec.NodeSelector, web.Spec.Containers[0].Env[0].Name), "worker-1map[app:web version:1.10] map[args:kept]KEY"},
		"annotations":   {fmt.Sprint(web.Annotations), "map[backup.example/spec:" + strings.Repeat("x", 58) + " kubectl.kubernetes.io/last-applied-configuration:xxxxxxx note:" + strings.Repeat("x", 58) + "]"},
		"the overhead":  {fmt.Sprint(resources.Requests.Cpu(), resources.Limits.Cpu(), web.Spec.Overhead), "750m 1250m map[]"},
		"label keys":    {fmt.Sprint(metav1.FormatLabelSelector(spread.LabelSelector), spread.MatchLabelKeys), "app=web,version in (1.10)[]"},
		"its owner":     {fmt.Sprint(c.Running[0].PerNode, c.Pending[0].PerNode), "true false"},
		"the priority":  {fmt.Sprint(*report.Spec.Priority), "1000"},
		"the omissions": {fmt.Sprint(c.LeftOut), "[finished pods: 1 objects of the kind Node.storage.example: 1 pods on nodes that the dump lacks: 1 pods without their volume claims: 1]"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %q, want %q", what, pair[0], pair[1])
		}
	}
}

// sampleItems returns the sample's objects as JSON.
func sampleItems(t *testing.T) (items []string) {
	var list struct{ Items []json.RawMessage }
	if err := yaml.Unmarshal([]byte(sample), &list); err != nil {
		t.Fatal(err)
	}
	for _, item := range list.Items {
		items = append(items, string(item))
	}
	return items
}

func jsonList(items []string) string {
	return `{"apiVersion": "v1", "items": [` + strings.Join(items, ",\n") + `], "kind": "List"}`
}

func toYAML(text string) string { return string(must(yaml.JSONToYAML([]byte(text)))) }

func TestEveryFormGivesTheSameBytesAndNoSecret(t *testing.T) {
	items := sampleItems(t)
	want := stored(t, sample, Stdin)
	if strings.Contains(want, "SECRET") {
		t.Errorf("a secret is left in\n%s", want)
	}
	var documents []string
	folder := t.TempDir()
	for i, item := range items {
		documents = append(documents, toYAML(item))
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(len(items)-i, ".json")), []byte(item), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := stored(t, "", folder); got != want {
		t.Errorf("a folder: %s", cmp.Diff(want, got))
	}
	head, rest, _ := strings.Cut(sample, "items:\n")
	body, tail, _ := strings.Cut(rest, "\nkind: List")
	for form, text := range map[string]string{
		"JSON":                 jsonList(items),
		"JSON objects":         strings.Join(items, "\n"),
		"a JSON array":         "[" + strings.Join(items, ",") + "]",
		"a NodeList":           `{"kind": "NodeList", "apiVersion": "v1", "items": [` + strings.Replace(items[0], `"kind":"Node",`, "", 1) + "]}" + jsonList(items[1:]),
		"documents":            "# dumped\n---\n" + strings.Join(documents, "---\n") + "---\n",
		"appended lists":       toYAML(jsonList(items[:3])) + toYAML(jsonList(items[3:])),
		"flow style":           "---\n" + jsonList(items),
		"indented items":       head + "items:\n  " + strings.ReplaceAll(body, "\n", "\n  ") + "\nkind: List" + tail,
		"an anchor":            strings.NewReplacer("path: /?key=SECRET", "path: &name web", "name: web\n      res", "name: *name\n      res").Replace(sample),
		"PowerShell":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample, "\n", "\r\n"))),
		"a warning above JSON": "Warning: SECRET is old\nW0102 15:04:05.000000 1 old.go:1] SECRET\n" + jsonList(items),
		"a warning in YAML":    strings.Replace(sample, "items:\n", "items:\nWarning: v1 is old: SECRET\n", 1),
		"cluster-info dump": jsonList(items[:3]) + "\n==== START logs for container a of pod b/c ====\nerror: {\"kind\": SECRET\n" + strings.Repeat("long", 1<<16) +
			"==== END logs for container a of pod b/c ====\n" + jsonList(items[3:]),
		"empty lists":      `{"kind": "PodList", "items": null}{"kind": "PodList"}{"items": []}` + jsonList(items),
		"empty YAML lists": "kind: PodList\nitems:\n---\nkind: NodeList\nitems: []\n--- # the rest\n" + sample,
		"a YAML sequence":  body + "\n",
		"only items":       "items:\n" + body + "\n",
		"Latin-1":          strings.Replace(sample, "--key=SECRET", "--key=\xe9", 1),
		"snake case": strings.NewReplacer("apiVersion", "api_version", "nodeName", "node_name", "nodeSelector", "node_selector", "ownerReferences", "owner_references",
			"priorityClassName", "priority_class_name", `lastHeartbeatTime: "2026-02-02T08:00:00Z"`, "last_heartbeat_time: 2026-02-02 08:00:00+00:00",
			"    name: web-1\n", "    name: web-1\n    deletion_timestamp: null\n").Replace(sample),
		"a future release": strings.Replace(sample, "    nodeName:", "    novelty: SECRET\n    nodeName:", 1),
	} {
		if got := stored(t, text, Stdin); got != want {
			t.Errorf("%s: %s", form, cmp.Diff(want, got))
		}
	}
}

func TestLongListsAreCutWithoutLoss(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: reads large lists")
	}
	const copies = 2500
	items := sampleItems(t)
	for i := range copies {
		items = append(items, strings.Replace(items[3], `"web-1"`, fmt.Sprintf(`"copy-%d"`, i), 1))
	}
	asJSON := jsonList(items)
	asYAML := toYAML(asJSON)
	if len(asJSON) < 2*pieceSize {
		t.Fatal("the list is too short to be cut")
	}
	if got := stored(t, asYAML, Stdin); got != stored(t, asJSON, Stdin) || strings.Count(got, `"node": "worker-1"`) != copies+1 {
		t.Errorf("YAML gives %d pods, or others than JSON", strings.Count(got, `"node": "worker-1"`))
	}
	before, after, _ := strings.Cut(asYAML, "    name: copy-2400\n")
	_, err := read(t, before+"    name: a: b\n"+after, Stdin)
	if want := fmt.Sprintf("line %d:", strings.Count(before, "\n")+1); !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got the error %v, want one at %s", err, want)
	}
}

func TestFaultyDumps(t *testing.T) {
	items := sampleItems(t)
	crowd := make([]string, imported.MaxNodes+1)
	for i := range crowd {
		crowd[i] = fmt.Sprintf(`{"kind": "Node", "metadata": {"name": "n%d"}, "status": {"capacity": {"pods": "1"}}}`, i)
	}
	for text, want := range map[string]string{
		"":                              "the dump has no nodes",
		items[0]:                        "the dump has no running or pending pod",
		"NAME STATUS\nworker-1 Ready\n": "standard input: this is not a Kubernetes object",
		"\x1f\x8b\x08\x00":              "this is not text",
		sample[:strings.Index(sample, "    priorityClassName")]: "standard input: the dump is cut off",
		jsonList(items)[:900]:                                                   "standard input: the dump is cut off",
		strings.Replace(sample, `"1.10"`, "1.10", 1):                            "Pod web-1: the value of metadata.labels.version is not a valid string",
		strings.Replace(sample, "500m", "half", 1):                              "Pod web-1: the value of spec.containers.0.resources.requests.cpu is not",
		strings.Replace(sample, "allocatable", "other", 1):                      "the dump has no nodes (left out: nodes with neither status.capacity nor status.allocatable: 1)",
		strings.Replace(sample, "    name: report\n    names", "    names", 1):  "Pod: it has no metadata.name",
		strings.Replace(sample, "app: web", "app: web\n      app: b", 1):        `key "app" already set`,
		strings.Replace(sample, "    nodeName: worker-1\n", "", 1):              "Pod web-1: it is running, but has no spec.nodeName",
		"$ kubectl get pods -o json\n{\n  \"kind\": \"List\"\n}":                "standard input:1: this text stands before the JSON that starts at line 2",
		sample + "Error from server (Forbidden): SECRET\n":                      "kubectl reported an error here",
		jsonList(items) + "\n==== START logs for container a of pod b/c ====\n": "the dump is cut off",
		`{"items": [{"metadata": {"name": "what"}}]}`:                           "the object what has no kind",
		strings.Replace(sample, "--key=SECRET", "*SECRET", 1):                   "an alias without its anchor",
		strings.Replace(sample, "--key=SECRET", "!!float SECRET", 1):            "not valid YAML",
		strings.Replace(sample, "--key=SECRET", "{~: SECRET}", 1):               "not valid YAML",
		strings.Replace(sample, "--key=SECRET", "{[SECRET]: 1}", 1):             "not valid YAML",
		strings.Replace(sample, "500m", "SECRET", 1):                            "is not a valid resource.Quantity",
		`{"kind": "Pod", "metadata": {"annotations": {"a": "\SECRET"}}}`:        "not valid JSON at byte",
		jsonList(slices.Concat(items, crowd)):                                   "over the limit of 10000 nodes",
	} {
		if _, err := read(t, text, Stdin); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got the error %v, want %q and no value", err, want)
		}
	}
	huge := filepath.Join(t.TempDir(), "huge.yaml")
	if f := must(os.Create(huge)); f.Truncate(MaxBytes+1) != nil || f.Close() != nil {
		t.Skip("the file system has no sparse files")
	}
	if _, err := Find([]string{huge}, nil); !strings.Contains(fmt.Sprint(err), "larger than the limit of 8 GiB") {
		t.Errorf("got the error %v for a file over the limit", err)
	}
}

// endless repeats one letter, and counts how much of it was read.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'a'
	}
	e.read += len(p)
	return len(p), nil
}

func TestAHugeObjectIsRefusedAtTheLimit(t *testing.T) {
	for _, start := range []string{`{"kind": "Pod", "note": "`, `{"items": [{"items": [{"note": "`, `[{"kind": "Pod"}, "`, "kind: Pod\nnote: "} {
		rest := &endless{}
		_, _, err := readWith(t, Keep{}, io.MultiReader(strings.NewReader(start), rest), Stdin)
		if !strings.Contains(fmt.Sprint(err), "larger than the limit of 32 MiB") || rest.read > maxObject+2*pieceSize {
			t.Errorf("%s: got the error %v after %d bytes", start, err, rest.read)
		}
	}
}

func TestAnnotationsKeepTheirValuesOnlyIfAsked(t *testing.T) {
	text := strings.Replace(sample, "      note: |", `      controller.kubernetes.io/pod-deletion-cost: "-5"
      container.apparmor.security.beta.kubernetes.io/web: SECRET
      note: |`, 1)
	cluster, notes, err := readWith(t, must(NewKeep([]string{"no*", "example.com/*"}, nil, nil)), strings.NewReader(text), Stdin)
	if err != nil {
		t.Fatal(err)
	}
	annotations := cluster.Running[0].Annotations
	if !strings.HasPrefix(annotations["note"], "{{.Index}} is") || annotations["controller.kubernetes.io/pod-deletion-cost"] != "-5" || strings.Contains(fmt.Sprint(annotations), "SECRET") {
		t.Errorf("the annotations are %q", annotations)
	}
	if got, want := fmt.Sprint(cluster.Blanked, notes), "[backup.example/spec: 1 kubectl.kubernetes.io/last-applied-configuration: 1] "+
		"[--keep-annotation no* keeps the values of note --keep-annotation example.com/* matches no key]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOddNodesAndPodsAreKeptOrCounted(t *testing.T) {
	terminating := strings.Replace(sample, "    name: web-1\n", "    name: web-1\n    deletionTimestamp: 2026-02-02T08:00:00Z\n", 1)
	c := must(read(t, terminating+"---\n{kind: Node, metadata: {name: joining}, status: {}}", Stdin))
	if c.Object(c.Running[0]).DeletionTimestamp == nil || len(c.Nodes) != 1 || !strings.Contains(fmt.Sprint(c.LeftOut), "status.allocatable: 1") {
		t.Errorf("got %+v, with %d nodes and without %v", c.Running, len(c.Nodes), c.LeftOut)
	}
}

func TestStrayFilesInAFolderAreCountedAndDamagedOnesRefused(t *testing.T) {
	folder := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	strays := map[string]string{
		"version.json": `{"major": "1"}`, "errors.json": `["forbidden"]`, "empty.yaml": "", "null.json": "null", "log.json": "I0102 started\n{oops",
		"odd.json": `{"kind": 5, "metadata": "none"}`, "chart.yaml": "{{ .Values }}: [", "packed.json": "\x1f\x8b\x08\x00", "timestamp": "noon",
	}
	for name, content := range strays {
		write(name, content)
	}
	write("cluster.yaml", sample)
	_, notes, err := readWith(t, Keep{}, nil, folder)
	if err != nil || !strings.Contains(fmt.Sprint(notes), fmt.Sprintf("in YAML or JSON: %d (", len(strays))) || stored(t, "", folder) != stored(t, sample, Stdin) {
		t.Errorf("got the notes %q and the error %v, or another cluster", notes, err)
	}
	write("pods.json", `{"kind": "PodList", "items": [{"metadata": {"na`)
	if _, err := read(t, "", folder); !strings.Contains(fmt.Sprint(err), "pods.json: the dump is cut off") {
		t.Errorf("got the error %v", err)
	}
}
