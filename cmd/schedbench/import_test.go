package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/schedbench/schedbench/internal/exit"
)

// planter puts a marker of its own into every text of an object.
type planter struct {
	random *rand.Rand
	// fields has the field of each marker, as in "Pod spec.containers.image".
	fields map[string]string
}

var marker = regexp.MustCompile(`marker[0-9a-f]{16}`)

// annotationValue stands for the field of those markers. No table lists it.
const annotationValue = "an annotation's value"

func (p *planter) plant(v reflect.Value, field string) {
	if v.Type().Implements(reflect.TypeFor[json.Marshaler]()) && v.Kind() == reflect.Struct {
		return // A time or a quantity, which has no free text.
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprintf("marker%016x", p.random.Uint64()))
		p.fields[v.String()] = field
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		p.plant(v.Elem(), field)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		p.plant(v.Index(0), field)
	case reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		value := reflect.New(v.Type().Elem()).Elem()
		p.plant(key, field)
		if strings.HasSuffix(field, ".annotations") {
			field = annotationValue
		}
		p.plant(value, field)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for member, value := range v.Fields() {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			p.plant(value, strings.TrimSuffix(strings.Replace(field+"."+name, " .", " ", 1), "."))
		}
	}
}

// otherKinds has an empty object of each further kind that is kept by default.
func otherKinds() []runtime.Object {
	objects := []runtime.Object{
		&v1.PersistentVolumeClaim{}, &v1.PersistentVolume{}, &storagev1.StorageClass{}, &storagev1.CSINode{}, &storagev1.CSIDriver{},
		&v1.Service{}, &appsv1.ReplicaSet{}, &appsv1.StatefulSet{}, &v1.ReplicationController{},
	}
	for _, o := range objects {
		kinds, _, _ := scheme.Scheme.ObjectKinds(o)
		o.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	return objects
}

// keptFields reads the table of docs/import.md.
func keptFields(t *testing.T) (kept []string) {
	prefixes := map[string][]string{
		"Node": {"Node "}, "Pod": {"Pod "}, "Volume": {"Pod spec.volumes."}, "Container": {"Pod spec.containers.", "Pod spec.initContainers."},
	}
	for _, o := range otherKinds() {
		kind := o.GetObjectKind().GroupVersionKind().Kind
		prefixes[kind] = []string{kind + " "}
		prefixes["Others"] = append(prefixes["Others"], kind+" ")
		if slices.Contains([]string{"ReplicaSet", "StatefulSet", "ReplicationController"}, kind) {
			prefixes["Controller"] = append(prefixes["Controller"], kind+" ")
		}
	}
	_, section, _ := strings.Cut(read(t, filepath.Join(repository, "docs/import.md")), "## What is kept")
	for _, row := range regexp.MustCompile(`(?m)^\| (\w+) \| (.*)`).FindAllStringSubmatch(section, -1) {
		for _, code := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row[2], -1) {
			for _, prefix := range prefixes[row[1]] {
				kept = append(kept, prefix+code[1])
			}
		}
	}
	return kept
}

func writeDump(t *testing.T, objects ...metav1.Object) string {
	t.Helper()
	text, err := json.Marshal(objects)
	path := filepath.Join(t.TempDir(), "dump.json")
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// plainCluster is a node and a pod on it, which give a run something to measure.
func plainCluster() (*v1.Node, *v1.Pod) {
	node := &v1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: "worker-1"}}
	node.Status.Capacity = v1.ResourceList{"cpu": resource.MustParse("4"), "pods": resource.MustParse("110")}
	pod := &v1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Name: "web-1"}}
	pod.Spec = v1.PodSpec{NodeName: node.Name, Containers: []v1.Container{{Name: "web", Image: "web"}}}
	return node, pod
}

func TestOnlyTheDocumentedFieldsOfADumpGetOut(t *testing.T) {
	p := &planter{rand.New(rand.NewPCG(1, 1)), map[string]string{}}
	plainNode, plainPod := plainCluster()
	node := &v1.Node{}
	p.plant(reflect.ValueOf(node).Elem(), "Node ")
	node.TypeMeta = plainNode.TypeMeta
	secondNode := plainNode.DeepCopy()
	secondNode.Name = "worker-2"
	objects := []metav1.Object{plainNode, secondNode, plainPod, node}
	// One pod runs, and the other is pending and has no image volume.
	for _, nodeName := range []string{node.Name, ""} {
		pod := &v1.Pod{}
		p.plant(reflect.ValueOf(pod).Elem(), "Pod ")
		pod.TypeMeta = plainPod.TypeMeta
		pod.DeletionTimestamp = nil
		pod.Spec.NodeName = nodeName
		if nodeName == "" {
			pod.Spec.Volumes[0].Image = nil
			pod.Spec.SchedulingGates = nil
		}
		objects = append(objects, pod)
	}
	for _, o := range otherKinds() {
		kind := o.GetObjectKind().GroupVersionKind()
		p.plant(reflect.ValueOf(o).Elem(), kind.Kind+" ")
		o.GetObjectKind().SetGroupVersionKind(kind)
		objects = append(objects, o.(metav1.Object))
	}
	dir := t.TempDir()
	workload := filepath.Join(dir, "ours")
	imported, _ := schedbench(t, exit.OK, "import", writeDump(t, objects...), "--out", workload, "--scheduler-name", v1.DefaultSchedulerName)
	table, progress := schedbench(t, exit.OK, "run", "--workload", workload, "--plugin", "NodeNumber", "--tier", "cycle", "--tier", "scheduler", "--cores", "1",
		"--arm", "native", "--arm", "wasm", "--rounds", "1", "--sample-time", "20ms", "--no-verify", "--no-profiles", "--out", filepath.Join(dir, "result"))

	everything := imported + table + progress
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			everything += read(t, path)
		}
		return err
	})
	if err != nil || !strings.Contains(everything, "<html") {
		t.Fatalf("the report is missing: %v", err)
	}
	kept := keptFields(t)
	seen := map[string]bool{}
	for _, found := range slices.Compact(slices.Sorted(slices.Values(marker.FindAllString(everything, -1)))) {
		field := p.fields[found]
		i := slices.IndexFunc(kept, func(listed string) bool { return strings.HasPrefix(field+".", listed+".") })
		if i < 0 {
			t.Errorf("%s got out, and the manual does not list it", field)
			continue
		}
		seen[kept[i]] = true
	}
	if len(p.fields) < 1000 || len(seen) < 30 {
		t.Errorf("only %d markers were planted, and %d of the listed fields were found", len(p.fields), len(seen))
	}
}

func TestANameInADumpStaysText(t *testing.T) {
	node, pod := plainCluster()
	odd := pod.DeepCopy()
	odd.Name = "a\x1b]0;title\a\nImported 0 nodes"
	// The helper fails on any escape code.
	stdout, _ := schedbench(t, exit.OK, "import", writeDump(t, node, odd), "--out", t.TempDir())
	contains(t, stdout, `pod default/a\x1b]0;title\a Imported 0 nodes`)
	odd.Spec.Containers = nil
	_, stderr := schedbench(t, exit.Usage, "import", writeDump(t, node, odd), "--out", t.TempDir())
	contains(t, stderr, `Pod a\x1b]0;title\a`)
}

func TestImportRefusesWrongFlagsBeforeItReads(t *testing.T) {
	for want, flag := range map[string]string{
		"from 1 to 10000": "--nodes=10001", "--keep-annotation is empty": "--keep-annotation=", "--scheduler-name is empty": "--scheduler-name=",
		"Secrets are never kept": "--keep-kind=secrets", "applies only to the kinds that --keep-kind names": "--keep-field=*",
	} {
		_, stderr := schedbench(t, exit.Usage, "import", "missing.json", "--out", t.TempDir(), flag)
		contains(t, stderr, want)
	}
}
