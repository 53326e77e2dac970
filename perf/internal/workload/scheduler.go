package workload

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"

	"github.com/schedbench/schedbench/internal/textfile"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// Scheduler is how the user wants a workload to be scheduled.
type Scheduler struct {
	// ConfigFile, if set, replaces the workload's own scheduler configuration.
	ConfigFile string
	// Name, if set, is the scheduler whose profile and pods are measured.
	Name string
	// AllowRemote lets the scheduler call extenders on other machines.
	AllowRemote bool
	// Without names profiles to leave out.
	Without []string
}

// WithScheduler returns the workload as that scheduler runs it.
func (w *Workload) WithScheduler(s Scheduler) (*Workload, error) {
	changed := *w
	changed.scheduler = s
	if s.ConfigFile != "" {
		if err := changed.replaceConfig(s.ConfigFile); err != nil {
			return nil, err
		}
	}
	if err := changed.chooseProfile(); err != nil {
		return nil, err
	}
	if w.imported != nil {
		changed.imported = changed.importedAt(w.imported.size)
	}
	return &changed, nil
}

func (w *Workload) replaceConfig(path string) error {
	content, err := textfile.Read(path, yamlfile.MaxSize)
	if err != nil {
		return err
	}
	own := *w.files
	own.loaded = maps.Clone(own.loaded)
	delete(own.loaded, w.spec.SchedulerConfigPath.Value)
	// No path of the case's own has this form.
	key := "--scheduler-config " + filepath.Base(path)
	own.loaded[key] = file{path, string(content)}
	w.files = &own
	w.spec.SchedulerConfigPath = text{Value: key}
	return w.checkScheduler()
}

// checkScheduler checks the case's feature gates, and loads and checks its scheduler configuration.
func (w *Workload) checkScheduler() error {
	if err := checkGates(w.gates()); err != nil || w.spec.SchedulerConfigPath.Value == "" {
		return err
	}
	f, err := w.files.load(w.spec.SchedulerConfigPath)
	if err != nil {
		return err
	}
	if f, err = findConfig(f); err != nil {
		return err
	}
	w.files.loaded[w.spec.SchedulerConfigPath.Value] = f
	root, err := f.parse([]byte(f.text))
	if err != nil {
		return err
	}
	if version, want := valueOf(root, "apiVersion"), configv1.SchemeGroupVersion.String(); strings.HasPrefix(version.Text(), configv1.GroupName) && version.Text() != want {
		return version.Errorf("Kubernetes no longer reads %s; change the apiVersion to %s, and remove what that version then refuses", version.Text(), want)
	}
	if err := f.checkObject([]byte(f.text), &configv1.KubeSchedulerConfiguration{}); err != nil {
		return err
	}
	var decoded config.KubeSchedulerConfiguration
	if _, _, err = scheme.Codecs.UniversalDecoder().Decode([]byte(f.text), nil, &decoded); err == nil {
		err = schedconfig.Validate(&decoded)
	}
	if err != nil {
		return fmt.Errorf("%s: not a valid %s: %w", f.path, schedconfig.Kind, err)
	}
	return nil
}

// findConfig returns the one scheduler configuration among a file's documents, and the objects that wrap one.
func findConfig(f file) (file, error) {
	var found []file
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(f.text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return f, fmt.Errorf("%s: %w", f.path, err)
		}
		// Empty lines in place of the earlier documents keep the line numbers.
		before, _, _ := strings.Cut(f.text, string(bytes.TrimSpace(document)))
		leading := len(document) - len(bytes.TrimLeft(document, " \n"))
		padding := max(strings.Count(before, "\n")-bytes.Count(document[:leading], []byte("\n")), 0)
		own := file{f.path, strings.Repeat("\n", padding) + string(document)}
		root, err := yamlfile.Parse(own.path, []byte(own.text))
		if err != nil {
			return f, err
		}
		switch kind := valueOf(root, "kind"); kind.Text() {
		case schedconfig.Kind:
			found = append(found, own)
		case "Policy":
			return f, kind.Errorf("Kubernetes no longer reads a scheduler Policy; write it as a %s of %s", schedconfig.Kind, configv1.SchemeGroupVersion)
		default:
			found = append(found, wrappedConfigs(f.path, "the list", root)...)
		}
	}
	switch len(found) {
	case 0:
		return f, fmt.Errorf("%s: there is no object of the kind %s in the file, nor in a field of another object there", f.path, schedconfig.Kind)
	case 1:
		return found[0], nil
	}
	return f, fmt.Errorf("%s: the file holds %d objects of the kind %s; give a file with one", f.path, len(found), schedconfig.Kind)
}

var holdsConfig = regexp.MustCompile(`\bkind["']?\s*:\s*["']?` + schedconfig.Kind)

// wrappedConfigs finds the scheduler configurations in the value of a key. One can be text, as in a
// ConfigMap's data or in the rawConfig of AKS, or a part of the YAML, as in a chart's values.
func wrappedConfigs(path, key string, value yamlfile.Node) (found []file) {
	where := fmt.Sprintf("%s (in %s)", path, key)
	switch {
	case key == "annotations": // They may hold a copy of the whole object.
		return nil
	case holdsConfig.MatchString(value.Text()):
		return []file{{where, value.Text()}}
	case valueOf(value, "kind").Text() == schedconfig.Kind:
		return []file{{where, value.YAML()}}
	}
	for _, item := range value.Items() {
		found = append(found, wrappedConfigs(path, key, item)...)
	}
	for _, pair := range value.Pairs() {
		found = append(found, wrappedConfigs(path, pair.Key.Text(), pair.Value)...)
	}
	return found
}

func checkGates(gates featureGates) error {
	known := utilfeature.DefaultMutableFeatureGate.GetAll()
	// With this gate off, scheduler_perf emulates the previous release, which has other locks.
	declared := gates[features.NodeDeclaredFeatures]
	emulated := declared.Given() && !declared.Value
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		gate := gates[name]
		spec, ok := known[name]
		if !ok {
			return gate.Errorf("%w", yamlfile.Unknown("feature gate", string(name), sortedKeys(known)))
		}
		if spec.LockToDefault && spec.Default != gate.Value && !emulated {
			return gate.Errorf("the feature gate %s is locked to %t in this version of Kubernetes; remove the line", name, spec.Default)
		}
	}
	return nil
}
