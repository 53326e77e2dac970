package testcase

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

// serverSet are the keys of metadata that a template has if it was made from a
// dumped object, and that would keep it from running. The operation gives the
// namespace, and the garbage collector deletes an object whose owner is missing.
var serverSet = []string{"namespace", "uid", "resourceVersion", "ownerReferences", "deletionTimestamp", "deletionGracePeriodSeconds"}

func hasServerSet(root yamlfile.Node) bool {
	return slices.ContainsFunc(serverSet, func(key string) bool { return root.Get("metadata").Get(key).Given() })
}

// dropServerSet returns an object as JSON, without what its first cluster gave it.
func dropServerSet(rendered []byte, measured bool) ([]byte, error) {
	text, err := yaml.YAMLToJSON(rendered)
	var object map[string]any
	if err == nil {
		err = utiljson.Unmarshal(text, &object)
	}
	if err != nil {
		return nil, err
	}
	if stored := (&unstructured.Unstructured{Object: object}); stored.GetUID() != "" || stored.GetResourceVersion() != "" {
		unstructured.RemoveNestedField(object, "spec", "ephemeralContainers")
		if measured {
			unstructured.RemoveNestedField(object, "spec", "nodeName")
		}
	}
	for _, key := range serverSet {
		unstructured.RemoveNestedField(object, "metadata", key)
	}
	return json.Marshal(object)
}

// replaceDumped gives scheduler_perf finished objects in place of each template
// that has [serverSet] keys, which cannot be cut from the text of a template.
func (tc *Case) replaceDumped(c *testCase, dir string, place func(objectfile.File) string) error {
	const param = "schedbenchObjects"
	for i := range tc.steps {
		s := &tc.steps[i]
		if i > 0 && s.source == tc.steps[i-1].source {
			continue // The sets of a createPodSets are one operation.
		}
		o := &c.WorkloadTemplate[s.source]
		if o.CreatePodsOp != nil {
			o = &o.CreatePodsOp.op
		}
		for j, t := range s.templates {
			if !t.dumped {
				continue
			}
			count := 1
			if t.parsed != nil {
				count = s.count
			}
			finished, err := inParallel(count, func(index int) (string, error) {
				rendered, err := t.render(s, index)
				return string(rendered), err
			})
			if err != nil {
				return err
			}
			content := finished[0]
			if t.parsed != nil {
				list, _ := json.Marshal(finished) // They are strings.
				values := params{}
				maps.Copy(values, o.TemplateParams)
				if values[param], err = yamlfile.Parse(t.Path, list); err != nil {
					return err
				}
				content = "{{index ." + param + " .Index}}"
				o.TemplateParams = values
			}
			replacement := text{Value: filepath.Join(dir, fmt.Sprintf("%d-%d-%s", s.source, j, filepath.Base(t.Path)))}
			if err := os.WriteFile(replacement.Value, []byte(content), 0o644); err != nil {
				return err
			}
			if o.Opcode == createPods && j == 0 {
				o.PodTemplatePath = replacement // It may have been the case's default.
			}
			*o = o.withPaths(func(path text) text {
				if path.Value == place(t.File) {
					return replacement
				}
				return path
			})
		}
	}
	return nil
}
