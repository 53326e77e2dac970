// Package answers calls the SDK's helper that a pod's annotations name. The guest helpers runs it
// in wasm on what the host has sent, and the tests run it on what package k8s has made.
// guests/rust/testdata/helpers is its port to Rust.
package answers

import (
	"slices"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/guests/sdk"
)

// For answers the question in the annotation "question". Other annotations have its arguments.
func For(pod *sdk.Pod, node *sdk.Node) string {
	arguments := pod.Annotations()
	switch question := arguments["question"]; question {
	case "TotalRequests":
		return total(*pod.ContainerRequests(), arguments)
	case "TotalLimits":
		return total(*pod.ContainerLimits(), arguments)
	case "QuantityValue":
		return strconv.FormatInt(sdk.Quantity{Milli: number(arguments["milli"])}.Value(), 10)
	case "PodRequests":
		return resources(pod.Requests())
	case "NodeResources":
		return resources(node.Capacity()) + " of which " + resources(node.Allocatable())
	case "ResizeDeferred":
		return strconv.FormatBool(pod.ResizeDeferred())
	case "OwnRequirement":
		values := strings.Split(arguments["values"], ",")[1:]
		return verdict(sdk.NewRequirement(arguments["key"], sdk.Operator(number(arguments["operator"])), values...), node)
	case "PodsRequirement":
		return verdict(pod.NodeAffinity().Preferred[0].Term.MatchExpressions[0], node)
	case "LabelSelector":
		return strconv.FormatBool(pod.SpreadConstraints()[0].Selector.Matches(node.LabelSet()))
	case "NodeSelectorTerm":
		return strconv.FormatBool(pod.NodeAffinity().Preferred[0].Term.Matches(node))
	case "RequiredNodes":
		return strconv.FormatBool(sdk.NewRequiredNodes(pod).Matches(node))
	case "Tolerates":
		return strconv.FormatBool(sdk.Tolerates(pod.Tolerations(), &node.Taints()[0], arguments["comparisons"] == "true"))
	case "Repels":
		return strconv.FormatBool(sdk.Repels(node, pod, arguments["comparisons"] == "true"))
	case "SignTolerations":
		fragment := sdk.SignTolerations(pod)
		return fragment.Key + " " + string(fragment.JSON)
	case "ScaleScores":
		return scale(strings.Fields(arguments["scores"]), arguments["reverse"] == "true")
	default:
		panic("no such question: " + question)
	}
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func total(amounts sdk.PodResources, arguments map[string]string) string {
	var defaults sdk.ResourceList
	if arguments["defaults"] == "true" {
		defaults = sdk.ResourceList{{Name: sdk.ResourceCPU, Milli: 100}, {Name: sdk.ResourceMemory, Milli: 2000}}
	}
	if arguments["containersOnly"] == "true" {
		amounts.Pod = nil
	}
	var words []string
	for _, q := range amounts.Total(defaults) {
		words = append(words, amount(q.Name, q.Milli))
	}
	return sorted(words)
}

func resources(r sdk.Resources) string {
	words := []string{amount("cpu", r.MilliCPU), amount("memory", r.Memory), amount("ephemeral-storage", r.EphemeralStorage), amount("pods", r.Pods)}
	for name, value := range r.Scalar {
		words = append(words, amount(name, value))
	}
	return sorted(words)
}

func amount(name string, value int64) string { return name + "=" + strconv.FormatInt(value, 10) }

func sorted(words []string) string {
	slices.Sort(words)
	return "[" + strings.Join(words, " ") + "]"
}

func verdict(r sdk.Requirement, node *sdk.Node) string {
	selector := sdk.Selector{Requirements: []sdk.Requirement{r}}
	return "valid " + strconv.FormatBool(r.Valid()) + ", matches " + strconv.FormatBool(selector.Matches(node.LabelSet()))
}

func scale(words []string, reverse bool) string {
	scores := make([]sdk.NodeScore, len(words))
	for i, word := range words {
		scores[i].Score = number(word)
	}
	sdk.ScaleScores(scores, reverse)
	for i, scaled := range scores {
		words[i] = strconv.FormatInt(scaled.Score, 10)
	}
	return "[" + strings.Join(words, " ") + "]"
}
