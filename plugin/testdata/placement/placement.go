// Package placement describes what the SDK says about where a pod may run. The probe calls
// it in wasm on what the host has sent, and the tests call it on what package k8s has made.
package placement

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/schedbench/schedbench/guests/sdk"
)

// Describe returns a line for each part.
func Describe(p *sdk.Pod) string {
	var lines []string
	for _, part := range []any{
		[]any{p.NamespaceSymbol(), p.Terminating(), p.LabelSet(), p.CreationTime().Unix(), p.DeletionTime().Unix()},
		p.NodeAffinity(), p.PodAffinity(), p.PodAntiAffinity(), p.SpreadConstraints(), p.ContainerRequests(), p.ContainerLimits(), p.Ports(),
	} {
		lines = append(lines, show(reflect.ValueOf(part)))
	}
	return strings.Join(lines, "\n")
}

// show is fmt's %v, but follows pointers.
func show(v reflect.Value) string {
	var items []string
	switch _, isSymbol := v.Interface().(sdk.Symbol); {
	case isSymbol:
	case v.Kind() == reflect.Pointer && v.IsNil():
		return "nil"
	case v.Kind() == reflect.Pointer, v.Kind() == reflect.Interface:
		return show(v.Elem())
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			items = append(items, show(v.Index(i)))
		}
		return "[" + strings.Join(items, " ") + "]"
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			items = append(items, show(v.Field(i)))
		}
		return "{" + strings.Join(items, " ") + "}"
	}
	return fmt.Sprint(v)
}
