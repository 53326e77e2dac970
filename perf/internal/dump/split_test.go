package dump

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// member is a key of a list with its value, in both notations.
type member struct{ yaml, json string }

// list writes a list with its keys in random order. Its kind may be empty.
func list(random *rand.Rand, kind string, items []member) member {
	var asYAML strings.Builder
	var asJSON []string
	indent := strings.Repeat(" ", 2*random.IntN(2))
	for _, item := range items {
		asYAML.WriteString(indent + "- " + strings.ReplaceAll(strings.TrimSuffix(item.yaml, "\n"), "\n", "\n  "+indent) + "\n")
		asJSON = append(asJSON, item.json)
	}
	members := []member{{"items:\n" + asYAML.String(), `"items": [` + strings.Join(asJSON, ",") + "]"}, {"metadata: {}\n", `"metadata": {}`}}
	if kind != "" {
		members = append(members, member{"kind: " + kind + "\n", `"kind": "` + kind + `"`}, member{"apiVersion: v1\n", `"apiVersion": "v1"`})
	}
	var whole member
	for _, i := range random.Perm(len(members)) {
		whole.yaml += members[i].yaml
		whole.json += "," + members[i].json
	}
	whole.json = "{" + whole.json[1:] + "}"
	return whole
}

func TestAListReadsTheSameAtAnySizeAndInAnyOrderOfKeys(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: reads large lists")
	}
	const padding = 20_000
	node := member{"kind: Node\nmetadata: {name: worker}\nstatus: {capacity: {pods: 1}}\n", `{"kind": "Node", "metadata": {"name": "worker"}, "status": {"capacity": {"pods": 1}}}`}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		count := []int{2, 2, 3 * pieceSize / padding}[seed%3]
		var pods []member
		for i := range count {
			// All but the first have their labels by an alias.
			labels := "*shared"
			if i == 0 {
				labels = "&shared {app: web}"
			}
			pods = append(pods, member{
				fmt.Sprintf("metadata:\n  name: p%d\n  labels: %s\nspec:\n  nodeName: worker\n  containers:\n  - args:\n    - |\n      items:\n      - %0*d\n", i, labels, padding, 0),
				fmt.Sprintf(`{"metadata": {"name": "p%d", "labels": {"app": "web"}}, "spec": {"nodeName": "worker", "containers": [{"args": ["%0*d"]}]}}`, i, padding, 0),
			})
		}
		podList := list(random, "PodList", pods)
		nodeList := list(random, "", []member{node})
		nested := list(random, "List", []member{nodeList, podList})
		want := stored(t, nodeList.json+podList.json, Stdin)
		if got := strings.Count(want, `"app": "web"`); got != count {
			t.Errorf("seed %d: %d of %d pods were read", seed, got, count)
		}
		for form, text := range map[string]string{"YAML": podList.yaml + "---\n" + nodeList.yaml, "nested YAML": nested.yaml, "nested JSON": nested.json} {
			if stored(t, text, Stdin) != want {
				t.Errorf("seed %d: %s gives another cluster", seed, form)
			}
		}
	}
}
