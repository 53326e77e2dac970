package schedconfig

import (
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

func TestAConfigurationIsFoundInWhateverWrapsIt(t *testing.T) {
	const config = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nparallelism: 3\n"
	indented := "\n    " + strings.ReplaceAll(config, "\n", "\n    ")
	for _, text := range []string{
		"kind: SchedulerConfiguration\nspec:\n  rawConfig: |" + indented,
		"scheduler:\n  config:" + indented,
		"kind: ConfigMap\nmetadata: {annotations: {last-applied: 'kind: KubeSchedulerConfiguration'}}\ndata:\n  config.yaml: |" + indented,
		"kind: List\nitems:\n  -" + indented,
	} {
		found, err := Find(objectfile.File{Path: "scheduler.yaml", Text: text})
		if err != nil {
			t.Fatal(err)
		}
		if cfg, err := Decode([]byte(found.Text)); err != nil || cfg.Parallelism != 3 {
			t.Errorf("%s: found %q, %v", text, found.Text, err)
		}
	}
}
