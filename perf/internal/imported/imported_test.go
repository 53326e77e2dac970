package imported

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mixed has 40 nodes in two zones. Every fourth is tainted and runs a pod of spec 1; the others run two of spec 0.
func mixed() *Cluster {
	c := &Cluster{Namespaces: []v1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}}, Specs: []v1.PodSpec{{}, {}, {}, {SchedulerName: "batch"}}}
	for i := range 40 {
		name := fmt.Sprintf("%s-%d", strings.Repeat("n", 59), i)
		node := v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, v1.LabelTopologyZone: fmt.Sprint(i / 20)}}}
		specs := []int{0, 0, 2, 3}
		if i%4 == 0 {
			node.Spec.Taints = []v1.Taint{{Key: "gpu"}}
			specs = []int{1, 2}
		}
		c.Nodes = append(c.Nodes, node)
		for j, spec := range specs {
			c.Running = append(c.Running, Pod{Namespace: "shop", Name: fmt.Sprint("pod-", i, "-", j), Node: name, Spec: spec, PerNode: spec == 2})
		}
	}
	return c
}

func TestScalingKeepsTheMix(t *testing.T) {
	for _, n := range []int{8, 16, 56, 400} {
		c := mixed().Scaled(n)
		kinds := map[string]int{}
		names := map[string]bool{}
		for _, node := range c.Nodes {
			kinds[fmt.Sprint(len(node.Spec.Taints), "/", node.Labels[v1.LabelTopologyZone])]++
			hostname := node.Labels[v1.LabelHostname]
			names[node.Name] = true
			names["label "+hostname] = true
			if len(hostname) > 63 {
				t.Errorf("%s is too long for a label", hostname)
			}
		}
		for _, p := range c.Running {
			names[p.Name] = true
		}
		if want := map[string]int{"0/0": 3 * n / 8, "0/1": 3 * n / 8, "1/0": n / 8, "1/1": n / 8}; !maps.Equal(kinds, want) {
			t.Errorf("%d nodes by taints and zone: got %v, want %v", n, kinds, want)
		}
		if pods := n * 7 / 2; len(c.Running) != pods || len(names) != 2*n+pods || c.check() != nil {
			t.Errorf("%d nodes have %d pods, and %d names in all: %v", n, len(c.Running), len(names), c.check())
		}
	}
}

func TestWhatBelongsToANodeComesAndGoesWithIt(t *testing.T) {
	c, _, err := Open("testdata/v3")
	if err != nil {
		t.Fatal(err)
	}
	for nodes, want := range map[int]string{
		1: "report-scratch in-tree provisioned.shop.report-scratch",
		4: "worker-1 copy1-worker-1 data-db-0 report-scratch copy1-data-db-0 disk-0 in-tree provisioned.shop.report-scratch copy1-disk-0 worker-1 copy1-worker-1",
	} {
		scaled := c.Scaled(nodes)
		var got []string
		for _, o := range scaled.Others() {
			if slices.Contains([]string{"CSINode", "PersistentVolumeClaim", "PersistentVolume", "NodeResourceTopology"}, KindOf(o).Kind) {
				got = append(got, o.GetName())
			}
		}
		if strings.Join(got, " ") != want || scaled.check() != nil {
			t.Errorf("%d nodes have %v: %v", nodes, got, scaled.check())
		}
	}
}

func TestAScaledClusterScalesAgain(t *testing.T) {
	c, _, err := Open("testdata/v3")
	if err != nil {
		t.Fatal(err)
	}
	// Names of different kinds may be equal.
	c.Volumes[0].Name = c.Nodes[0].Name
	c.Claims[0].Spec.VolumeName = c.Nodes[0].Name
	c = c.Scaled(4).Scaled(8)
	keys := map[Key]bool{}
	for _, o := range c.Others() {
		keys[KeyOf(o)] = true
	}
	if len(keys) != len(c.Others()) || len(c.Claims) != 5 || c.check() != nil {
		t.Errorf("%d of %d objects have a name of their own, and %d are claims: %v", len(keys), len(c.Others()), len(c.Claims), c.check())
	}
}

func TestDrawKeepsTheProportions(t *testing.T) {
	c := mixed()
	for _, n := range []int{7, 700} {
		count := map[int]int{}
		for _, p := range c.Draw(c.SchedulerName(), n) {
			count[p.Spec]++
		}
		if want := map[int]int{0: n * 6 / 7, 1: n / 7}; !maps.Equal(count, want) {
			t.Errorf("%d pods by spec: got %v, want %v", n, count, want)
		}
	}
}

func TestEveryFormatVersionOpensWhole(t *testing.T) {
	upgrade := strings.NewReplacer("],\n\"namespaces\"", "],\n\"blankedAnnotations\": [\n],\n\"namespaces\"")
	for version := 1; version <= FormatVersion; version++ {
		dir := fmt.Sprint("testdata/v", version)
		c, _, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		var again strings.Builder
		want := strings.Replace(readFile(t, dir, File), fmt.Sprint(`"formatVersion": `, version), fmt.Sprint(`"formatVersion": `, FormatVersion), 1)
		if version == 1 {
			want = upgrade.Replace(want)
		}
		if err := c.write(&again); err != nil || again.String() != want {
			t.Errorf("version %d, written again, is\n%s%v", version, &again, err)
		}
	}
}

func TestFaultyFolders(t *testing.T) {
	sample, err := os.ReadFile(filepath.Join("testdata/v3", File))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, test := range []struct{ old, new, want string }{
		{`"formatVersion": 3`, `"formatVersion": 4, "more": 1`, "has format version 4"},
		{`"spec":1`, `"spec":9`, "has spec 9, of 2"},
		{`"node":"worker-1"`, `"node":"gone"`, `cannot be on the node "gone"`},
		{`"claim":"data-db-0"`, `"claim":"gone"`, `uses the claim "gone"`},
		{`"volume":"data"`, `"volume":"gone"`, `has no volume "gone"`},
		{`"claims": [`, `"claims": [null,`, "it has null for an object"},
		{`"formatVersion": 3`, `"kind": "List"`, "is not as `schedbench import` writes it"},
	} {
		if err := os.WriteFile(filepath.Join(dir, File), []byte(strings.Replace(string(sample), test.old, test.new, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := Open(dir); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got the error %v, want %q", err, test.want)
		}
	}
	if (Folder{Dir: dir}).Check() == nil {
		t.Error("a file that is no import would be overwritten")
	}
}
