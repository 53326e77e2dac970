package main

import (
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/guests/sdk"
)

var volumeSources = sdk.NewPath(describeSources, "spec", "volumes")

// SignPod takes pods for alike if their volumes have the same sources, ConfigMaps and Secrets aside.
func (*VolumeZone) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignStrings("VolumeZone.sources", volumeSources.Of(&pod.Object))}, nil
}

// describeSources returns a text for each source, in an order that does not depend on the pod's.
func describeSources(volumes sdk.Value) (sources []string) {
	for _, volume := range volumes.Items() {
		if !volume.Get("configMap").IsNull() || !volume.Get("secret").IsNull() {
			continue
		}
		var source []byte
		for _, key := range volume.Keys() {
			if key != "name" {
				source = appendValue(append(source, key...), volume.Get(key))
			}
		}
		sources = append(sources, string(source))
	}
	slices.Sort(sources)
	return sources
}

// appendValue appends a text that differs for any two values of the same field.
func appendValue(b []byte, v sdk.Value) []byte {
	b = append(b, '(')
	for _, key := range v.Keys() {
		b = appendValue(appendText(b, key), v.Get(key))
	}
	for _, item := range v.Items() {
		b = appendValue(b, item)
	}
	switch {
	case v.Text() != "":
		b = appendText(b, v.Text())
	case v.Int() != 0:
		b = strconv.AppendInt(b, v.Int(), 10)
	case v.Bool():
		b = append(b, "true"...)
	}
	return append(b, ')')
}

// appendText puts the length first, so that nothing needs escaping.
func appendText(b []byte, text string) []byte {
	b = strconv.AppendInt(b, int64(len(text)), 10)
	return append(append(b, ':'), text...)
}
