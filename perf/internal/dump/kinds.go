package dump

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// Keep says what an import keeps beyond its defaults. The zero value adds nothing.
type Keep struct {
	annotations Annotations
	// kinds are as the user typed them.
	kinds  []string
	fields patterns
}

// NewKeep reads the values of --keep-annotation, --keep-kind and --keep-field.
func NewKeep(annotations, kinds, fields []string) (k Keep, err error) {
	if k.annotations, err = keepAnnotations(annotations); err != nil {
		return k, err
	}
	if k.fields, err = compilePatterns("--keep-field", "a kind and a path, such as PodGroup:spec.queue", fields); err != nil {
		return k, err
	}
	for _, list := range kinds {
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			if name == "" {
				return k, errors.New("--keep-kind is empty; give a kind, such as PodGroup or podgroups.scheduling.x-k8s.io")
			}
			if secretKind := (schema.GroupKind{Kind: "Secret"}); names(name, secretKind, nil) {
				return k, refusal(name, secretKind)
			}
			k.kinds = append(k.kinds, name)
		}
	}
	if len(fields) > 0 && len(kinds) == 0 {
		return k, errors.New("--keep-field applies only to the kinds that --keep-kind names; give that too")
	}
	return k, nil
}

// refusal is an error for a kind that cannot be kept, and otherwise nil.
func refusal(typed string, kind schema.GroupKind) error {
	var reason string
	switch {
	case kind == schema.GroupKind{Kind: "Secret"}:
		reason = "Secrets are never kept, since a workload has to be safe to commit; leave the flag out"
	case kind == imported.DefinitionKind.GroupKind():
		reason = "a definition comes with its objects; name the custom kind itself"
	case kind.Group == "" && (kind.Kind == "ResourceQuota" || kind.Kind == "LimitRange"):
		reason = "the cluster tier's API server would refuse or change the measured pods by it; leave the flag out"
	case slices.Contains([]string{"admissionregistration.k8s.io", "apiregistration.k8s.io", "flowcontrol.apiserver.k8s.io"}, kind.Group):
		reason = "it would configure the cluster tier's API server, which could then call other hosts or hold requests back; leave the flag out"
	default:
		return nil
	}
	return fmt.Errorf("--keep-kind %s: %s", typed, reason)
}

// shortNames are kubectl's for Kubernetes' own kinds. Only a running API server lists them.
var shortNames = map[string]string{
	"ConfigMap": "cm", "CronJob.batch": "cj", "CustomResourceDefinition.apiextensions.k8s.io": "crd", "DaemonSet.apps": "ds", "Deployment.apps": "deploy",
	"HorizontalPodAutoscaler.autoscaling": "hpa", "LimitRange": "limits", "Namespace": "ns", "Node": "no", "PersistentVolume": "pv",
	"PersistentVolumeClaim": "pvc", "Pod": "po", "PodDisruptionBudget.policy": "pdb", "PriorityClass.scheduling.k8s.io": "pc", "ReplicaSet.apps": "rs",
	"ReplicationController": "rc", "ResourceQuota": "quota", "Service": "svc", "ServiceAccount": "sa", "StatefulSet.apps": "sts", "StorageClass.storage.k8s.io": "sc",
}

// names reports whether the user's text names a kind as kubectl would take it: by the kind, its plural or a short
// name, in any case, and perhaps with the group, or the version and the group. The definition may be nil.
func names(typed string, kind schema.GroupKind, definition *apiextensionsv1.CustomResourceDefinition) bool {
	name, group, qualified := strings.Cut(strings.ToLower(typed), ".")
	version, afterVersion, _ := strings.Cut(group, ".")
	if qualified && group != kind.Group && (!apiVersion.MatchString(version) || afterVersion != kind.Group) {
		return false
	}
	plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	known := []string{singular.Resource, plural.Resource, shortNames[kind.String()]}
	if definition != nil {
		known = slices.Concat(known, []string{definition.Spec.Names.Plural, definition.Spec.Names.Singular}, definition.Spec.Names.ShortNames)
	}
	return name != "" && slices.Contains(known, name)
}

var apiVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// chosenKinds returns the kinds that the user has named, of those in the dump.
func (c *collection) chosenKinds(typedNames []string) (sets.Set[schema.GroupKind], error) {
	chosen := sets.New[schema.GroupKind]()
	for _, typed := range typedNames {
		var matches []schema.GroupKind
		for kind := range c.kinds {
			if names(typed, kind, c.definitions[kind]) {
				matches = append(matches, kind)
			}
		}
		// As with kubectl, a kind of the core group goes before its namesakes.
		if i := slices.IndexFunc(matches, func(kind schema.GroupKind) bool { return kind.Group == "" }); i >= 0 {
			matches = matches[i : i+1]
		}
		switch {
		case len(matches) == 0:
			return nil, fmt.Errorf("--keep-kind %s: the dump has no such object; add the kind to `kubectl get`, or name one of %s", typed, listKinds(c.kinds.UnsortedList()))
		case len(matches) > 1:
			return nil, fmt.Errorf("--keep-kind %s: several kinds have that name; give one of %s", typed, listKinds(matches))
		}
		if err := refusal(typed, matches[0]); err != nil {
			return nil, err
		}
		chosen.Insert(matches[0])
	}
	return chosen, nil
}

func listKinds(kinds []schema.GroupKind) string {
	var all []string
	for _, kind := range kinds {
		all = append(all, kind.String())
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
