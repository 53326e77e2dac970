package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unique"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// This file lists what stays and not what goes, so that a field of a later release cannot let a secret through.

// pod is what is kept of a pod.
type pod struct {
	imported.Pod
	// spec is JSON, which like pods share.
	spec unique.Handle[string]
	// dropped, if set, says why the whole pod is left out.
	dropped string
	// lacks says what it had that is not represented.
	lacks []string
}

var (
	// copyOfObject matches the keys under which tools keep a whole object, secrets and all.
	copyOfObject = regexp.MustCompile(`(?i)applied|original`)
	// secretField matches such a copy, as JSON or YAML, under any key.
	secretField = regexp.MustCompile(`(?m)(?:"|^[ -]*)(?:env|args|command|password|token)\\?"?\s*:`)
)

func keepAnnotations(annotations map[string]string) map[string]string {
	maps.DeleteFunc(annotations, func(key, value string) bool {
		// The API server checks these against fields that are dropped.
		checked := key == v1.MirrorPodAnnotationKey || strings.Contains(key, ".security.")
		return checked || copyOfObject.MatchString(key) || secretField.MatchString(value)
	})
	return annotations
}

func keepNamespace(namespace *v1.Namespace) *v1.Namespace {
	// Pods lose their security context, and would be refused.
	maps.DeleteFunc(namespace.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "pod-security.kubernetes.io/") })
	return &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, Labels: namespace.Labels}}
}

func keepNode(node *v1.Node) (*v1.Node, error) {
	status := &node.Status
	if len(status.Capacity)+len(status.Allocatable) == 0 {
		return nil, errors.New("it has neither status.capacity nor status.allocatable, so no pod would fit; dump the nodes with their status")
	}
	status.NodeInfo.MachineID, status.NodeInfo.SystemUUID, status.NodeInfo.BootID = "", "", ""
	for i, c := range status.Conditions {
		status.Conditions[i] = v1.NodeCondition{Type: c.Type, Status: c.Status, Reason: c.Reason}
	}
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: keepAnnotations(node.Annotations)},
		Spec:       v1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: v1.NodeStatus{
			Capacity: status.Capacity, Allocatable: status.Allocatable, Conditions: status.Conditions,
			NodeInfo: status.NodeInfo, Images: status.Images, DeclaredFeatures: status.DeclaredFeatures,
		},
	}, nil
}

func keepPod(whole *v1.Pod) (*pod, error) {
	owner := metav1.GetControllerOfNoCopy(whole)
	_, static := whole.Annotations[v1.MirrorPodAnnotationKey]
	p := &pod{Pod: imported.Pod{
		Namespace: cmp.Or(whole.Namespace, metav1.NamespaceDefault), Name: whole.Name, Node: whole.Spec.NodeName,
		PerNode: static || owner != nil && owner.Kind == "DaemonSet", Labels: whole.Labels, Annotations: keepAnnotations(whole.Annotations),
	}}
	switch pending := p.Node == ""; {
	case len(whole.Spec.Containers) == 0:
		return nil, errors.New("it has no spec.containers")
	case whole.Status.Phase == v1.PodSucceeded || whole.Status.Phase == v1.PodFailed:
		p.dropped = "finished pods"
	case pending && whole.DeletionTimestamp != nil:
		p.dropped = "pending pods that are being deleted"
	case pending && len(whole.Spec.SchedulingGates) > 0:
		p.dropped = "pending pods behind a scheduling gate"
	}
	spec, err := json.Marshal(p.keepSpec(&whole.Spec))
	p.spec = unique.Make(string(spec))
	return p, err
}

func (p *pod) lack(what string, applies bool) {
	if applies && !slices.Contains(p.lacks, what) {
		p.lacks = append(p.lacks, what)
	}
}

func (p *pod) keepSpec(s *v1.PodSpec) *v1.PodSpec {
	p.lack("pods without their resource claims", len(s.ResourceClaims) > 0)
	p.lack("pods without their scheduling group", s.SchedulingGroup != nil)
	kept := &v1.PodSpec{
		InitContainers: keepContainers(s.InitContainers), Containers: keepContainers(s.Containers), Resources: s.Resources,
		NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations, TopologySpreadConstraints: s.TopologySpreadConstraints,
		SchedulerName: s.SchedulerName, PriorityClassName: s.PriorityClassName, Priority: s.Priority,
		RestartPolicy: s.RestartPolicy, HostNetwork: s.HostNetwork, OS: s.OS,
	}
	for _, volume := range s.Volumes {
		kept.Volumes = append(kept.Volumes, v1.Volume{Name: volumeName(volume.Name), VolumeSource: p.keepVolume(volume.VolumeSource)})
	}
	if p.PerNode && p.Node != "" && kept.Affinity != nil {
		kept.Affinity.NodeAffinity = nil // It names the node, which may get copied.
	}
	for _, term := range imported.AffinityTerms(kept) {
		p.mergeKeys(term.LabelSelector, &term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		p.mergeKeys(term.LabelSelector, &term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
	for i := range kept.TopologySpreadConstraints {
		c := &kept.TopologySpreadConstraints[i]
		p.mergeKeys(c.LabelSelector, &c.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
	addOverhead(kept, s.Overhead)
	return kept
}

func keepContainers(containers []v1.Container) (kept []v1.Container) {
	for _, c := range containers {
		k := v1.Container{
			Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			Resources: v1.ResourceRequirements{Requests: c.Resources.Requests, Limits: c.Resources.Limits},
		}
		for _, env := range c.Env {
			k.Env = append(k.Env, v1.EnvVar{Name: env.Name})
		}
		for _, mount := range c.VolumeMounts {
			k.VolumeMounts = append(k.VolumeMounts, v1.VolumeMount{Name: volumeName(mount.Name), MountPath: mount.MountPath, ReadOnly: mount.ReadOnly})
		}
		kept = append(kept, k)
	}
	return kept
}

var tokenVolume = regexp.MustCompile(`^kube-api-access-\w{5}$`)

// volumeName takes the random end off the name of the service account's volume, so that replicas have equal specs.
func volumeName(name string) string {
	return tokenVolume.ReplaceAllLiteralString(name, "kube-api-access")
}

// keepVolume keeps an image, which ImageLocality counts. Any other volume becomes an empty folder.
func (p *pod) keepVolume(source v1.VolumeSource) v1.VolumeSource {
	if source.Image != nil {
		return v1.VolumeSource{Image: source.Image}
	}
	p.lack("pods without their volume claims", source.PersistentVolumeClaim != nil || source.Ephemeral != nil)
	p.lack("pods without their inline disks", source.GCEPersistentDisk != nil || source.AWSElasticBlockStore != nil ||
		source.AzureDisk != nil || source.Cinder != nil || source.ISCSI != nil || source.RBD != nil || source.PortworxVolume != nil)
	return v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}
}

// mergeKeys moves matchLabelKeys into their selector, unless the API server has
// done so. It would do it again when the pod is created, and refuse the result.
func (p *pod) mergeKeys(selector *metav1.LabelSelector, keys *[]string, operator metav1.LabelSelectorOperator) {
	for _, key := range *keys {
		value, has := p.Labels[key]
		if has && selector != nil && !slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key }) {
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
	*keys = nil
}

// addOverhead makes a runtime class's overhead a part of the pod's requests, since
// an API server accepts it only with that class. The pod's total stays the same.
func addOverhead(spec *v1.PodSpec, overhead v1.ResourceList) {
	// A pod asks for the most that runs at once, so each stage of its life gets the overhead once.
	stages := []*v1.ResourceRequirements{&spec.Containers[0].Resources}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; c.RestartPolicy == nil {
			stages = append(stages, &c.Resources)
		}
	}
	for name, extra := range overhead {
		raise := func(list v1.ResourceList) {
			if quantity, has := list[name]; has {
				quantity.Add(extra)
				list[name] = quantity
			}
		}
		for _, stage := range stages {
			if stage.Requests == nil {
				stage.Requests = v1.ResourceList{}
			}
			if _, has := stage.Requests[name]; !has {
				stage.Requests[name] = stage.Limits[name].DeepCopy()
			}
			raise(stage.Requests)
			raise(stage.Limits)
		}
		if spec.Resources != nil {
			raise(spec.Resources.Requests)
			raise(spec.Resources.Limits)
		}
	}
}
