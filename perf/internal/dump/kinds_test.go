package dump

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

var kindsSample = string(must(os.ReadFile("testdata/kinds.yaml")))

var everyKind = []string{"cm", "pdb", "Job", "Gang", "noderesourcetopologies"}

func readKinds(t *testing.T, text string, kinds []string, fields ...string) (*imported.Cluster, []string, error) {
	keep, err := NewKeep(nil, kinds, fields)
	if err != nil {
		return nil, nil, err
	}
	return readWith(t, keep, strings.NewReader(text), Stdin)
}

func mustReadKinds(t *testing.T, text string, kinds []string, fields ...string) (*imported.Cluster, []string) {
	t.Helper()
	c, notes, err := readKinds(t, text, kinds, fields...)
	if err != nil {
		t.Fatal(err)
	}
	return c, notes
}

func compact(value any) string { return string(must(json.Marshal(value))) }

func expect(t *testing.T, pairs map[string][2]string) {
	t.Helper()
	for what, pair := range pairs {
		if pair[0] != pair[1] {
			t.Errorf("%s:\n got %s\nwant %s", what, pair[0], pair[1])
		}
	}
}

func TestPodsKeepTheClaimsAndOwnersThatTheDumpHas(t *testing.T) {
	c, _ := mustReadKinds(t, kindsSample, nil)
	db := c.Running[0]
	report := c.Pending[0]
	made := c.Bindings().Of(report, report.Claims[0])
	expect(t, map[string][2]string{
		"a bound claim":     {fmt.Sprint(db.Owner, db.Claims), "&{apps/v1 StatefulSet db} [{data data-db-0 false}]"},
		"its volume":        {compact(c.Volumes[0].Spec.CSI), `{"driver":"ebs.csi.aws.com","volumeHandle":"disk-0"}`},
		"an in-tree volume": {compact(c.Volumes[1].Spec.PersistentVolumeSource), `{"csi":{"driver":"ebs.csi.aws.com","volumeHandle":"in-tree"}}`},
		"missing ones":      {fmt.Sprint(report.Owner, report.Claims, c.Object(report).Spec.Volumes[1].EmptyDir != nil), "<nil> [{scratch report-scratch false}] true"},
		"an unbound claim": {
			fmt.Sprint(made.Claim.Annotations, made.Volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions),
			"map[pv.kubernetes.io/bind-completed:yes] [{topology.kubernetes.io/zone In [west]}]",
		},
		"the omissions": {
			fmt.Sprint(c.LeftOut[len(c.LeftOut)-3:]),
			"[pods without the controller by which they are spread: 1 pods without their volume claims: 1 unbound claims that were given a volume: 1]",
		},
	})
}

func TestNamedKindsKeepNoSecretInAnyOrder(t *testing.T) {
	c, notes := mustReadKinds(t, kindsSample, everyKind)
	all := compact(c) + fmt.Sprint(notes)
	if strings.Contains(all, "SECRET") || strings.Contains(all, "424242") || len(c.Kept) != len(everyKind) {
		t.Errorf("a secret is left, or a kind is missing, in\n%s", all)
	}
	documents := strings.Split(kindsSample, "---\n")
	slices.Reverse(documents)
	if reversed, _ := mustReadKinds(t, strings.Join(documents, "---\n"), everyKind); compact(reversed) != compact(c) {
		t.Errorf("in another order the dump gives\n%s", compact(reversed))
	}
}

func TestWhatStaysOfANamedKind(t *testing.T) {
	c, notes := mustReadKinds(t, kindsSample, everyKind, "Gang:spec.qu*", "Gang:none")
	field := func(i int, name string) string { return compact(c.Kept[i].Object[name]) }
	expect(t, map[string][2]string{
		"a ConfigMap": {field(0, "binaryData") + field(0, "data"), `{"blob":"xxxxxxx0"}{"code":"xxxxx1","user":"x2"}`},
		"a budget": {
			field(2, "spec"),
			`{"maxUnavailable":"25%","selector":{"matchExpressions":[{"key":"tier","operator":"NotIn","values":["cache"]}]},"unhealthyPodEvictionPolicy":"AlwaysAllow"}`,
		},
		"a custom resource": {
			field(3, "spec") + field(3, "status"),
			`{"login":{"password":"x2","pin":0},"minMember":3,"minResources":{"cpu":"1500m","memory":"2Gi"},"mode":"Strict","preferredNode":"worker-1","queue":"research",` +
				`"roles":[{"after":"xxxxxxx4","name":"xxxxxxx5"},{"name":"xxxxxxx4"}],"sidecar":{"command":["x2","xxxxx1"],"env":[{"name":"xxx6","value":"xxxxx1"}]},` +
				`"template":{"spec":{"containers":[{"image":"trainer","name":"trainer","resources":{}}]}},"timeout":"1m30s","url":"` + strings.Repeat("x", 33) + `7"}{"phase":"Running"}`,
		},
		"its metadata": {field(3, "metadata"), `{"annotations":{"team":"xxxxxx"},"name":"trainers","namespace":"shop"}`},
		"its definition": {
			compact(c.Definitions[0].Object["spec"]),
			`{"group":"queues.example","names":{"kind":"Gang","plural":"gangen","shortNames":["gg"]},"scope":"Namespaced","versions":[{"name":"v1",` +
				`"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"served":true,"storage":true,"subresources":{"status":{}}}]}`,
		},
		"the namespaces": {fmt.Sprint(c.Namespaces[0].Name, " ", c.Namespaces[1].Name), "settings shop"},
		"the omissions":  {fmt.Sprint(c.LeftOut[:2]), "[objects of the kind Secret: 1 pods without the controller by which they are spread: 1]"},
		"the notes": {
			strings.Join(notes, "\n"),
			"the dump has no definition of NodeResourceTopology.topology.node.k8s.io, so it is served as noderesourcetopologies.topology.node.k8s.io; " +
				"if that is not its name, dump customresourcedefinitions too\n" +
				"--keep-field Gang:spec.qu* keeps the values of Gang:spec.queue\n--keep-field Gang:none matches no blanked field",
		},
	})
}

func TestAConditionKeepsATimeInAnyNotation(t *testing.T) {
	c, _ := mustReadKinds(t, strings.Replace(kindsSample, "2026-02-02T08:00:00Z", "2026-02-02 08:00:00+00:00", 1), []string{"pdb"})
	if status := compact(c.Kept[0].Object["status"]); !strings.Contains(status, `"lastTransitionTime":"1970-01-01T00:00:00Z"`) {
		t.Errorf("the status is %s", status)
	}
}

func TestKindsAreNamedAsForKubectl(t *testing.T) {
	text := kindsSample + "---\n{apiVersion: other.example/v1, kind: Job, metadata: {name: a}}" +
		"\n---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}}" +
		"\n---\n{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}}" +
		"\n---\n{apiVersion: batch/v1beta0, kind: CronJob, metadata: {name: a}}"
	for typed, want := range map[string]string{
		"gang": "[Gang]", "GANGEN": "[Gang]", "gg": "[Gang]", "Gang.queues.example": "[Gang]", "gangen.v1.queues.example": "[Gang]",
		"jobs.batch, configmaps": "[ConfigMap Job]", "pvc": "[]",
		"Job":                            "several kinds have that name; give one of Job.batch, Job.other.example",
		"Gang.other.example":             "name one of CSIDriver.storage.k8s.io, CSINode.storage.k8s.io, ConfigMap, ",
		"secrets":                        "Secrets are never kept",
		"Secret.v1.":                     "Secrets are never kept",
		"cm,Secret":                      "Secrets are never kept",
		"quota":                          "would refuse or change the measured pods",
		"ValidatingWebhookConfiguration": "could then call other hosts",
		"crd":                            "name the custom kind itself",
		"cj":                             `no such kind in the apiVersion "batch/v1beta0"`,
		"":                               "--keep-kind is empty",
	} {
		c, _, err := readKinds(t, text, []string{typed})
		got := fmt.Sprint(err)
		if err == nil {
			var kinds []string
			for _, o := range c.Kept {
				kinds = append(kinds, o.GetKind())
			}
			got = fmt.Sprint(kinds)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", typed, got, want)
		}
	}
}
