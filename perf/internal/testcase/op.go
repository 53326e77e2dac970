package testcase

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

type opcode string

const (
	allocResourceClaims    opcode = "allocResourceClaims"
	barrier                opcode = "barrier"
	churn                  opcode = "churn"
	createAny              opcode = "createAny"
	createNamespaces       opcode = "createNamespaces"
	createNodes            opcode = "createNodes"
	createPodGroups        opcode = "createPodGroups"
	createPodSets          opcode = "createPodSets"
	createPods             opcode = "createPods"
	createResourceClaims   opcode = "createResourceClaims"
	deletePods             opcode = "deletePods"
	sleep                  opcode = "sleep"
	startCollectingMetrics opcode = "startCollectingMetrics"
	startCollectingProfile opcode = "startCollectingProfile"
	stopCollectingMetrics  opcode = "stopCollectingMetrics"
	stopCollectingProfile  opcode = "stopCollectingProfile"
	updateAny              opcode = "updateAny"
)

// opKeys lists the keys that each operation needs, and those it may have, besides opcode.
var opKeys = map[opcode]struct{ required, optional string }{
	allocResourceClaims: {"", "namespace"},
	barrier:             {"", "namespaces labelSelector stageRequirement"},
	churn:               {"mode templatePaths", "number intervalMilliseconds namespace"},
	createAny:           {"templatePath", "count countParam namespace templateParams"},
	createNamespaces:    {"prefix", "count countParam namespaceTemplatePath"},
	createNodes: {"", "count countParam nodeTemplatePath templateParams " +
		"nodeAllocatableStrategy labelNodePrepareStrategy uniqueNodeLabelStrategy"},
	createPodGroups: {"namespace templatePath", "count countParam templateParams"},
	createPodSets:   {"namespacePrefix createPodsOp", "count countParam"},
	createPods: {"", "count countParam countMultiplierParam steadyState steadyStateParam duration durationParam " +
		"collectMetrics namespace podTemplatePath skipWaitToCompletion persistentVolumeTemplatePath " +
		"persistentVolumeClaimTemplatePath templateParams signatureBatchSize signatureBatchSizeParam"},
	createResourceClaims:   {"namespace templatePath", "count countParam"},
	deletePods:             {"", "namespace labelSelector skipWaitToCompletion deletePodsPerSecond"},
	sleep:                  {"", "duration durationParam"},
	startCollectingMetrics: {"namespaces", "name labelSelector"},
	startCollectingProfile: {"type filePath", ""},
	stopCollectingMetrics:  {"", ""},
	stopCollectingProfile:  {"type", ""},
	updateAny:              {"templatePath", "count countParam namespace updatePerSecond subresources"},
}

// op is one operation of a workloadTemplate, as it is written.
type op struct {
	pos yamlfile.Pos
	opFields
}

// opFields has the keys of all operations; opKeys says which go with which.
type opFields struct {
	Opcode opcode `json:"opcode"`

	Count                   number `json:"count,omitzero"`
	CountParam              text   `json:"countParam,omitzero"`
	CountMultiplierParam    text   `json:"countMultiplierParam,omitzero"`
	SignatureBatchSize      number `json:"signatureBatchSize,omitzero"`
	SignatureBatchSizeParam text   `json:"signatureBatchSizeParam,omitzero"`
	SteadyState             bool   `json:"steadyState,omitzero"`
	SteadyStateParam        text   `json:"steadyStateParam,omitzero"`
	Duration                text   `json:"duration,omitzero"`
	DurationParam           text   `json:"durationParam,omitzero"`

	TemplatePath                      text   `json:"templatePath,omitzero"`
	TemplatePaths                     []text `json:"templatePaths,omitempty"`
	NodeTemplatePath                  text   `json:"nodeTemplatePath,omitzero"`
	NamespaceTemplatePath             text   `json:"namespaceTemplatePath,omitzero"`
	PodTemplatePath                   text   `json:"podTemplatePath,omitzero"`
	PersistentVolumeTemplatePath      text   `json:"persistentVolumeTemplatePath,omitzero"`
	PersistentVolumeClaimTemplatePath text   `json:"persistentVolumeClaimTemplatePath,omitzero"`
	TemplateParams                    params `json:"templateParams,omitempty"`

	Name                 string            `json:"name,omitzero"`
	Namespace            string            `json:"namespace,omitzero"`
	Namespaces           []string          `json:"namespaces,omitempty"`
	NamespacePrefix      string            `json:"namespacePrefix,omitzero"`
	Prefix               string            `json:"prefix,omitzero"`
	LabelSelector        map[string]string `json:"labelSelector,omitempty"`
	CollectMetrics       bool              `json:"collectMetrics,omitzero"`
	SkipWaitToCompletion bool              `json:"skipWaitToCompletion,omitzero"`
	StageRequirement     text              `json:"stageRequirement,omitzero"`
	CreatePodsOp         *podSetOp         `json:"createPodsOp,omitempty"`
	Subresources         []string          `json:"subresources,omitempty"`
	Mode                 text              `json:"mode,omitzero"`
	Number               number            `json:"number,omitzero"`
	IntervalMilliseconds number            `json:"intervalMilliseconds,omitzero"`
	DeletePodsPerSecond  number            `json:"deletePodsPerSecond,omitzero"`
	UpdatePerSecond      number            `json:"updatePerSecond,omitzero"`
	Type                 string            `json:"type,omitzero"`
	FilePath             string            `json:"filePath,omitzero"`

	NodeAllocatableStrategy *struct {
		NodeAllocatable    map[string]string `json:"nodeAllocatable,omitempty"`
		CSINodeAllocatable map[string]*struct {
			Count *int32 `json:"count,omitempty"`
		} `json:"csiNodeAllocatable,omitempty"`
		MigratedPlugins []string `json:"migratedPlugins,omitempty"`
	} `json:"nodeAllocatableStrategy,omitempty"`
	LabelNodePrepareStrategy *struct {
		LabelKey    string   `json:"labelKey"`
		LabelValues []string `json:"labelValues"`
	} `json:"labelNodePrepareStrategy,omitempty"`
	UniqueNodeLabelStrategy *struct {
		LabelKey string `json:"labelKey"`
	} `json:"uniqueNodeLabelStrategy,omitempty"`
}

// podSetOp is the createPods operation inside createPodSets, which needs no opcode.
type podSetOp struct{ op }

// DecodeYAML implements [yamlfile.Decoder].
func (o *podSetOp) DecodeYAML(n yamlfile.Node) error { return o.decodeAs(createPods, n) }

// DecodeYAML implements [yamlfile.Decoder].
func (o *op) DecodeYAML(n yamlfile.Node) error {
	value := n.Get("opcode")
	if value.IsNull() {
		return n.Errorf("the operation has no opcode; add one, such as \"opcode: createPods\"")
	}
	code := opcode(value.Text())
	if _, known := opKeys[code]; !known {
		return value.Errorf("%w", yamlfile.Unknown("opcode", value.Text(), sortedKeys(opKeys)))
	}
	return o.decodeAs(code, n)
}

func (o *op) decodeAs(code opcode, n yamlfile.Node) error {
	keys := strings.Fields("opcode " + opKeys[code].required + " " + opKeys[code].optional)
	for _, pair := range n.Pairs() {
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, pair.Key.Text()) }) {
			return pair.Key.Errorf("%w", yamlfile.Unknown(string(code)+" key", pair.Key.Text(), keys))
		}
	}
	for key := range strings.FieldsSeq(opKeys[code].required) {
		if v := n.Get(key); v.Text() == "" && len(v.Items()) == 0 && !v.IsMapping() {
			return n.Errorf("%s needs a value for %s", code, key)
		}
	}
	if err := n.Decode(&o.opFields); err != nil {
		return err
	}
	o.pos = n.Pos
	o.Opcode = code
	return o.check()
}

// check finds the faults that do not depend on parameters.
func (o *op) check() error {
	for _, field := range []struct {
		key string
		number
	}{
		{"count", o.Count}, {"signatureBatchSize", o.SignatureBatchSize}, {"number", o.Number},
		{"intervalMilliseconds", o.IntervalMilliseconds}, {"deletePodsPerSecond", o.DeletePodsPerSecond},
		{"updatePerSecond", o.UpdatePerSecond},
	} {
		if err := checkCount(field.key, field.number); err != nil {
			return err
		}
	}
	if err := checkChoice("mode", o.Mode, "create", "recreate"); err != nil {
		return err
	}
	if err := checkChoice("stageRequirement", o.StageRequirement, "Scheduled", "Attempted"); err != nil {
		return err
	}
	switch {
	case o.Mode.Value == "recreate" && o.Number.Value == 0:
		return o.Mode.Errorf("the mode recreate needs a number of objects above 0; add \"number: 1\"")
	case o.CollectMetrics && o.SkipWaitToCompletion:
		return o.pos.Errorf("collectMetrics has to wait for the pods; remove skipWaitToCompletion")
	case o.PersistentVolumeClaimTemplatePath.Given() && !o.PersistentVolumeTemplatePath.Given():
		return o.pos.Errorf("persistentVolumeClaimTemplatePath needs a persistentVolumeTemplatePath beside it")
	case o.LabelNodePrepareStrategy != nil && len(o.LabelNodePrepareStrategy.LabelValues) == 0:
		return o.pos.Errorf("labelNodePrepareStrategy needs at least one item in labelValues")
	}
	return nil
}

func checkChoice(key string, value text, choices ...string) error {
	if value.Value == "" || slices.Contains(choices, value.Value) {
		return nil
	}
	return value.Errorf("%w", yamlfile.Unknown(key, value.Value, choices))
}

// withPaths returns a copy of the operation in which rename has replaced each file's path.
func (o op) withPaths(rename func(text) text) op {
	o.TemplatePaths = slices.Clone(o.TemplatePaths)
	paths := []*text{
		&o.TemplatePath, &o.NodeTemplatePath, &o.NamespaceTemplatePath, &o.PodTemplatePath,
		&o.PersistentVolumeTemplatePath, &o.PersistentVolumeClaimTemplatePath,
	}
	for i := range o.TemplatePaths {
		paths = append(paths, &o.TemplatePaths[i])
	}
	for _, path := range paths {
		*path = rename(*path)
	}
	if o.CreatePodsOp != nil {
		o.CreatePodsOp = &podSetOp{o.CreatePodsOp.withPaths(rename)}
	}
	return o
}
