package workload

import (
	"fmt"
	"strings"
	"testing"
)

func TestFaultyFiles(t *testing.T) {
	const config, pod, node, scheduler = "performance-config.yaml", "templates/pod.yaml", "templates/node.yaml", "scheduler.yaml"
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, test := range []struct{ file, old, new, want string }{
		{config, "workloadTemplate", "workloadTemplates", `:7: unknown key "workloadTemplates"; did you mean "workloadTemplate"?`},
		{config, "collectMetrics", "colectMetrics", `:30: unknown createPods key "colectMetrics"; did you mean "collectMetrics"?`},
		{config, "nodeTemplatePath", "podTemplatePath", `:10: unknown createNodes key "podTemplatePath"; did you mean "nodeTemplatePath"?`},
		{config, "opcode: createNodes", "opcode: createNode", `:8: unknown opcode "createNode"; did you mean "createNodes"?`},
		{config, "opcode: createNodes\n    ", "", `:8: the operation has no opcode`},
		{config, "    prefix: team\n", "", `:14: createNamespaces needs a value for prefix`},
		{config, "templates/node.yaml", "templates/nodes.yaml", `:10: there is no file DIR/templates/nodes.yaml; did you mean "templates/node.yaml"?`},
		{config, "templates/node.yaml", "templates", `:10: DIR/templates: is a directory`},
		{config, "tier: web", "tier: web\n      spare: 1", `:47: no operation uses the parameter "spare"; remove it`},
		{config, "tier: web", "tier: web\n      cpus: 1", `:47: no operation uses the parameter "cpus"; did you mean "cpu"?`},
		{config, "tier: web", "tier: web\n      n: 1", `:47: scheduler_perf's YAML reads the parameter name n as the boolean false`},
		{config, "$initNodes", "$initNode", `:9: the workload Small on line 38 gives no value for it: unknown parameter "initNode"; did you mean "initNodes"?`},
		{config, "$initNodes", "initNodes", `:9: a parameter is named with a dollar sign, as in $initNodes`},
		{config, "initNodes: 12", "initNodes: -12", `:44: initNodes must be from 0 to 1000000, but is -12`},
		{config, "initNodes: 12", "initNodes: 200000", `:44: this makes 200000 nodes; the limit is 100000`},
		{config, "initNodes: 12", "initNodes: 1e30", `:44: initNodes must be a whole number, but is "1e30"`},
		{config, "initNodes: 12", "initNodes: 1.5", `:44: initNodes must be a whole number`},
		{config, "initNodes: 12", "initNodes: 012", `:44: initNodes must be a whole number without a leading zero`},
		{config, "initNodes: 12", `initNodes: "12"`, `:44: scheduler_perf reads the value of initNodes as text`},
		{config, "initNodes: 12", "initNodes:", `:44: initNodes is empty`},
		{config, "measurePods: 10", "measurePods: 0", `:28: this operation collects metrics on 0 pods`},
		{config, "count: 3", "count: -3", `:23: count must be from 0`},
		{config, "count: 3", "count: 600000", `:18: this makes 1200000 pods; the limit is 1000000`},
		{config, "collectMetrics: true", "collectMetrics: false", `:2: Shop measures nothing`},
		{config, "collectMetrics: true", "steadyState: true", `:28: steadyState needs a duration`},
		{config, "collectMetrics: true", "duration: 10", `:30: a duration is a number from 0 up with its unit`},
		{config, "opcode: stopCollectingProfile\n    type: CPU", "opcode: stopCollectingMetrics", `:35: no startCollectingMetrics comes before`},
		{config, "name: Large pods", "name: Small", `:47: the workload on line 38 is also named "Small"`},
		{config, "SchedulerAsyncAPICalls", "SchedulerAsyncApiCall", `:4: unknown feature gate "SchedulerAsyncApiCall"; did you mean "SchedulerAsyncAPICalls"?`},
		{config, "SchedulerAsyncAPICalls: false", "DynamicResourceAllocation: false", `:42: the feature gate DynamicResourceAllocation is locked to true`},
		{config, "- name: Plain", "- name: Plain\n  " + strings.ReplaceAll(bomb, "\n", "\n  "), `:53: invalid YAML in "  a0: &a0 [x, x]": document contains excessive aliasing`},
		{pod, "  containers:", "  contaners:", `:19: unknown key "contaners"; did you mean "containers"? (used at DIR/performance-config.yaml:6)`},
		{pod, "  containers:", "  {{- /* a\n\n*/}}\n  contaners:", `:22: unknown key "contaners"`},
		{pod, "maxSkew: 1", "maxSkew: one", `:15: maxSkew must be a whole number, but is "one"`},
		{pod, "maxSkew: 1", `maxSkew: "1"`, `:15: maxSkew must be a whole number, but is "1", in quotes`},
		{pod, "{{.cpu}}m", "{{.cpu}}cores", `:24: cpu: quantities must match`},
		{pod, "tier: {{.tier}}", "tier: {{.teir}}", `:6: unknown template value "teir"; did you mean "tier"?`},
		{pod, "{{Mod ", "{{Modulo ", `:9: unknown template function "Modulo"; did you mean "Mod"?`},
		{pod, "Mod .Index 3", "Mod .Index 0", `:9: at <Mod .Index 0>: error calling Mod: division by zero`},
		{pod, "pod-{{.Index}}", "pod", `: all 3 objects would be named "pod"; put {{.Index}} in the name`},
		{pod, "kind: Pod", "kind: Deployment", `:2: the operation makes a Pod, but this is a Deployment`},
		{pod, "    image:", "\timage:", `:21: invalid YAML in "\timage:`},
		{node, "status:", bomb + "status:", `:9: invalid YAML in "a2: &a2 [*a1, *a1]": document contains excessive aliasing`},
		{node, "status:", "{{range 1000000000}}# padding\n{{end}}status:", `: the template makes an object larger than the limit of 1 MiB`},
		{scheduler, "percentageOfNodesToScore", "percentOfNodesToScore", `:3: unknown key "percentOfNodesToScore"; did you mean "percentageOfNodesToScore"?`},
		{scheduler, "100", "200", `: not a valid KubeSchedulerConfiguration: percentageOfNodesToScore`},
		{scheduler, "100", "100\nprofiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: Most}}}]}]",
			`: not a valid KubeSchedulerConfiguration: profiles[0].pluginConfig[0].args.scoringStrategy.type: Unsupported value: "Most"`},
	} {
		dir := t.TempDir()
		copyShop(t, dir, func(name, text string) string {
			if name != test.file {
				return text
			}
			return strings.Replace(text, test.old, test.new, 1)
		})
		_, err := Load(dir + "/" + config + ":Shop/Small")
		if got, want := strings.ReplaceAll(fmt.Sprint(err), dir, "DIR"), "DIR/"+test.file+test.want; !strings.HasPrefix(got, want) {
			t.Errorf("with %.40q\n got %s\nwant %s", test.new, got, want)
		}
	}
}

func TestFaultyRefs(t *testing.T) {
	for ref, want := range map[string]string{
		"cordon":                       `unknown workload "cordon"; did you mean "cordoned"?`,
		"missing.yaml:A/B":             "missing.yaml: no such file",
		"testdata/shop":                "testdata/shop is a folder without a cluster.json",
		"testdata/shop/scheduler.yaml": "scheduler.yaml:1: this is not a scheduler_perf configuration",
		shop:                           "3 workloads to choose from; name one, as in " + shop + ":Shop/Small\n  Shop/Small\n  Shop/Large pods\n  Plain/Only",
		shop + ":Shop":                 "2 workloads to choose from",
		shop + ":Shop/Smal":            `unknown workload "Shop/Smal"; did you mean "Shop/Small"?`,
		shop + ":Other":                "the choices are\n  Shop/Small",
	} {
		if _, err := Load(ref); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want %q", ref, err, want)
		}
	}
}
