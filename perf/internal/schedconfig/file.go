package schedconfig

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

// Find returns the one scheduler configuration in a user's file, once it has checked it.
func Find(f objectfile.File) (objectfile.File, error) {
	f, err := unwrap(f)
	if err != nil {
		return f, err
	}
	root, err := f.Parse([]byte(f.Text))
	if err != nil {
		return f, err
	}
	version := root.Get("apiVersion")
	if want := configv1.SchemeGroupVersion.String(); strings.HasPrefix(version.Text(), configv1.GroupName) && version.Text() != want {
		return f, version.Errorf("Kubernetes no longer reads %s; change the apiVersion to %s, and remove what that version then refuses", version.Text(), want)
	}
	if err := f.Check([]byte(f.Text), &configv1.KubeSchedulerConfiguration{}); err != nil {
		return f, err
	}
	var decoded config.KubeSchedulerConfiguration
	_, _, err = scheme.Codecs.UniversalDecoder().Decode([]byte(f.Text), nil, &decoded)
	if err == nil {
		err = Validate(&decoded)
	}
	if err != nil {
		return f, fmt.Errorf("%s: not a valid %s: %w", f.Path, Kind, err)
	}
	return f, nil
}

// unwrap returns the one scheduler configuration among a file's documents, and the objects that wrap one.
func unwrap(f objectfile.File) (objectfile.File, error) {
	var found []objectfile.File
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(f.Text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return f, fmt.Errorf("%s: %w", f.Path, err)
		}
		// Empty lines in place of the earlier documents keep the line numbers.
		before, _, _ := strings.Cut(f.Text, string(bytes.TrimSpace(document)))
		leading := len(document) - len(bytes.TrimLeft(document, " \n"))
		padding := max(strings.Count(before, "\n")-bytes.Count(document[:leading], []byte("\n")), 0)
		own := objectfile.File{Path: f.Path, Text: strings.Repeat("\n", padding) + string(document)}
		root, err := yamlfile.Parse(own.Path, []byte(own.Text))
		if err != nil {
			return f, err
		}
		switch kind := root.Get("kind"); kind.Text() {
		case Kind:
			found = append(found, own)
		case "Policy":
			return f, kind.Errorf("Kubernetes no longer reads a scheduler Policy; write it as a %s of %s", Kind, configv1.SchemeGroupVersion)
		default:
			found = append(found, wrappedConfigs(f.Path, "the list", root)...)
		}
	}
	switch len(found) {
	case 0:
		return f, fmt.Errorf("%s: there is no object of the kind %s in the file, nor in a field of another object there", f.Path, Kind)
	case 1:
		return found[0], nil
	}
	return f, fmt.Errorf("%s: the file holds %d objects of the kind %s; give a file with one", f.Path, len(found), Kind)
}

var holdsConfig = regexp.MustCompile(`\bkind["']?\s*:\s*["']?` + Kind)

// wrappedConfigs finds the scheduler configurations in the value of a key. One can be text, as in a
// ConfigMap's data or in the rawConfig of AKS, or a part of the YAML, as in a chart's values.
func wrappedConfigs(path, key string, value yamlfile.Node) (found []objectfile.File) {
	where := fmt.Sprintf("%s (in %s)", path, key)
	switch {
	case key == "annotations": // They may hold a copy of the whole object.
		return nil
	case holdsConfig.MatchString(value.Text()):
		return []objectfile.File{{Path: where, Text: value.Text()}}
	case value.Get("kind").Text() == Kind:
		return []objectfile.File{{Path: where, Text: value.YAML()}}
	}
	for _, item := range value.Items() {
		found = append(found, wrappedConfigs(path, key, item)...)
	}
	for _, pair := range value.Pairs() {
		found = append(found, wrappedConfigs(path, pair.Key.Text(), pair.Value)...)
	}
	return found
}
