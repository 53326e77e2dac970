package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests/sdk"
)

// args are the in-tree plugin's NodeResourcesFitArgs.
type args struct {
	IgnoredResources      []string `json:"ignoredResources"`
	IgnoredResourceGroups []string `json:"ignoredResourceGroups"`
	ScoringStrategy       struct {
		Type                     string     `json:"type"`
		Resources                []weighted `json:"resources"`
		RequestedToCapacityRatio struct {
			Shape []shapePoint `json:"shape"`
		} `json:"requestedToCapacityRatio"`
	} `json:"scoringStrategy"`
}

func parseArgs(config []byte) (a args, err error) {
	if len(config) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(config))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&a)
	}
	if err != nil {
		return a, fmt.Errorf("this NodeResourcesFit covers only ignoredResources, ignoredResourceGroups and scoringStrategy, as JSON: %w", err)
	}
	return a, nil
}

// ignores reports whether Filter leaves a resource unchecked. It never leaves out one of Kubernetes' own.
func (a *args) ignores(resource string) bool {
	group, _, hasGroup := strings.Cut(resource, "/")
	listed := slices.Contains(a.IgnoredResources, resource) || slices.Contains(a.IgnoredResourceGroups, group)
	return listed && hasGroup && !strings.Contains(resource, "kubernetes.io/")
}

var defaultResources = []weighted{{sdk.ResourceCPU, 1}, {sdk.ResourceMemory, 1}}

// strategy returns nil for the default one.
func (a *args) strategy() (*strategy, error) {
	given := &a.ScoringStrategy
	s := &strategy{resources: given.Resources, shape: given.RequestedToCapacityRatio.Shape}
	if len(s.resources) == 0 {
		s.resources = slices.Clone(defaultResources)
	}
	for i, r := range s.resources {
		s.resources[i].Weight = cmp.Or(r.Weight, 1)
	}
	switch given.Type {
	case "", "LeastAllocated":
		if slices.Equal(s.resources, defaultResources) {
			return nil, nil
		}
		s.kind = leastAllocated
	case "MostAllocated":
		s.kind = mostAllocated
	case "RequestedToCapacityRatio":
		if len(s.shape) == 0 {
			return nil, errors.New("the strategy RequestedToCapacityRatio needs a shape")
		}
		s.kind = followsShape
	default:
		return nil, errors.New("this NodeResourcesFit covers only LeastAllocated, MostAllocated and RequestedToCapacityRatio, but was given " + given.Type)
	}
	return s, nil
}
