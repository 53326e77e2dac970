package testcase

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

// objectTemplate is a file that describes an API object.
type objectTemplate struct {
	objectfile.File
	// parsed is nil if scheduler_perf takes the file as it is, or has an object of its own for want of one.
	parsed *template.Template
	gvk    schema.GroupVersionKind
	// dumped is set if the objects have [serverSet] keys, which render then drops.
	dumped bool
}

// templateUse is how an operation reads a file.
type templateUse struct {
	path     text
	expanded bool
	// object is what the file has to describe, or nil if its kind decides.
	object runtime.Object
}

func (tc *Case) templateUses(o *op) []templateUse {
	switch o.Opcode {
	case createNodes:
		return []templateUse{{o.NodeTemplatePath, true, &v1.Node{}}}
	case createNamespaces:
		return []templateUse{{o.NamespaceTemplatePath, false, &v1.Namespace{}}}
	case createPods:
		pod := o.PodTemplatePath
		if pod.Value == "" {
			pod = tc.spec.DefaultPodTemplatePath
		}
		uses := []templateUse{{pod, true, &v1.Pod{}}}
		if o.PersistentVolumeClaimTemplatePath.Value != "" {
			uses = append(uses,
				templateUse{o.PersistentVolumeTemplatePath, false, &v1.PersistentVolume{}},
				templateUse{o.PersistentVolumeClaimTemplatePath, false, &v1.PersistentVolumeClaim{}})
		}
		return uses
	case createPodGroups:
		return []templateUse{{o.TemplatePath, true, &schedulingv1beta1.PodGroup{}}}
	case createResourceClaims:
		return []templateUse{{o.TemplatePath, false, &resourcev1.ResourceClaim{}}}
	case createAny, updateAny:
		return []templateUse{{o.TemplatePath, true, nil}}
	}
	var uses []templateUse
	for _, path := range o.TemplatePaths {
		uses = append(uses, templateUse{path: path})
	}
	return uses
}

// loadTemplates reads a step's files, and checks the first and the last object that each makes.
func (tc *Case) loadTemplates(s *step) error {
	for _, use := range tc.templateUses(s.op) {
		var t objectTemplate
		if use.object != nil {
			kinds, _, err := clientscheme.Scheme.ObjectKinds(use.object)
			if err != nil {
				return err
			}
			t.gvk = kinds[0]
		}
		if use.path.Value != "" {
			var err error
			if t.File, err = tc.files.load(use.path); err != nil {
				return err
			}
			if err := t.prepare(s, use); err != nil {
				return fmt.Errorf("%w (used at %s)", err, use.path.Where())
			}
		}
		s.templates = append(s.templates, t)
	}
	return nil
}

func (t *objectTemplate) prepare(s *step, use templateUse) (err error) {
	if use.expanded {
		if t.parsed, err = template.New("object").Funcs(templateFuncs).Parse(t.Text); err != nil {
			return t.templateError(err)
		}
		if s.count == 0 {
			return nil
		}
	}
	var names []string
	for _, index := range []int{0, max(s.count-1, 0)} {
		rendered, err := t.expand(s, index)
		if err != nil {
			return err
		}
		name, err := t.check(rendered, use.object)
		if err != nil {
			return err
		}
		names = append(names, name)
	}
	if use.expanded && s.Opcode != updateAny && s.count > 1 && names[0] != "" && names[0] == names[1] {
		return fmt.Errorf("%s: all %d objects would be named %q; put {{.Index}} in the name, or use generateName", t.Path, s.count, names[0])
	}
	return nil
}

// check checks one rendered object, learns the template's kind from it, and returns its name.
func (t *objectTemplate) check(rendered []byte, object runtime.Object) (string, error) {
	root, err := t.Parse(rendered)
	if err != nil {
		return "", err
	}
	t.dumped = t.dumped || hasServerSet(root)
	kind := root.Get("kind")
	if object == nil {
		version := root.Get("apiVersion").Text()
		t.gvk = schema.FromAPIVersionAndKind(version, kind.Text())
		if t.gvk.Kind == "" || version == "" {
			return "", fmt.Errorf("%s: the object needs an apiVersion and a kind", t.Path)
		}
		// Only the API server knows a custom resource.
		object, _ = clientscheme.Scheme.New(t.gvk)
	} else if !kind.IsNull() && kind.Text() != t.gvk.Kind {
		return "", t.Locate(rendered, kind.Line).Errorf("the operation makes a %s, but this is a %s", t.gvk.Kind, kind.Text())
	}
	if object != nil {
		err = t.Check(rendered, object.DeepCopyObject())
	}
	return root.Get("metadata").Get("name").Text(), err
}

// render returns the text of a step's object.
func (t *objectTemplate) render(s *step, index int) ([]byte, error) {
	rendered, err := t.expand(s, index)
	if err != nil || !t.dumped {
		return rendered, err
	}
	if rendered, err = dropServerSet(rendered, s.CollectMetrics); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	return rendered, nil
}

// expand executes the template.
func (t *objectTemplate) expand(s *step, index int) ([]byte, error) {
	if t.parsed == nil {
		return []byte(t.Text), nil
	}
	values := make(map[string]any, len(s.values)+2)
	maps.Copy(values, s.values)
	values["Index"] = index
	if s.Opcode != createPodGroups {
		values["Count"] = s.count
	}
	out := limitedBuffer{make([]byte, 0, 2*len(t.Text))}
	if err := t.parsed.Execute(&out, values); err != nil {
		return nil, t.templateError(err)
	}
	if before, _, found := bytes.Cut(out.bytes, []byte("<no value>")); found {
		return nil, t.missingValue(values, 1+bytes.Count(before, []byte("\n")), out.bytes)
	}
	return out.bytes, nil
}

type limitedBuffer struct{ bytes []byte }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(b.bytes)+len(p) > yamlfile.MaxSize {
		return 0, fmt.Errorf("the template makes an object larger than the limit of %d MiB", yamlfile.MaxSize>>20)
	}
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}

var (
	templateMessage = regexp.MustCompile(`(?s)^template: object:(\d+)(?::\d+)?: (?:executing "object" )?(.*)`)
	unknownFunction = regexp.MustCompile(`^function "(.*)" not defined`)
)

// templateError restates an error of text/template with the file's name.
func (t *objectTemplate) templateError(err error) error {
	m := templateMessage.FindStringSubmatch(err.Error())
	if m == nil {
		return fmt.Errorf("%s: %w", t.Path, err)
	}
	line, _ := strconv.Atoi(m[1])
	pos := yamlfile.Pos{File: t.Path, Line: line}
	if function := unknownFunction.FindStringSubmatch(m[2]); function != nil {
		return pos.Errorf("%w", yamlfile.Unknown("template function", function[1], sortedKeys(templateFuncs)))
	}
	return pos.Errorf("%s", m[2])
}

var printedValue = regexp.MustCompile(`\{\{-?\s*\$?\.(\w+)\s*-?\}\}`)

// missingValue explains a line on which the template printed a value that it was not given.
func (t *objectTemplate) missingValue(values map[string]any, line int, rendered []byte) error {
	pos := t.Locate(rendered, line)
	if pos.Given() {
		for _, m := range printedValue.FindAllStringSubmatch(strings.Split(t.Text, "\n")[pos.Line-1], -1) {
			if _, given := values[m[1]]; !given {
				return pos.Errorf("%w", yamlfile.Unknown("template value", m[1], sortedKeys(values)))
			}
		}
	}
	return pos.Errorf("the template prints a value that it is not given; add it to the operation's templateParams")
}

func sortedKeys[K ~string, V any](m map[K]V) []string {
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, string(key))
	}
	slices.Sort(keys)
	return keys
}
