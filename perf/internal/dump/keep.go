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
	"k8s.io/component-helpers/storage/ephemeral"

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

// keepMeta is for an object without a namespace.
func keepMeta(o metav1.Object, annotations Annotations) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: o.GetName(), Labels: o.GetLabels(), Annotations: annotations.apply(o.GetAnnotations())}
}

func keepNamespacedMeta(o metav1.Object, annotations Annotations) metav1.ObjectMeta {
	meta := keepMeta(o, annotations)
	meta.Namespace = namespaceOf(o)
	return meta
}

func namespaceOf(o metav1.Object) string { return cmp.Or(o.GetNamespace(), metav1.NamespaceDefault) }

func keepNamespace(namespace *v1.Namespace) *v1.Namespace {
	// Pods lose their security context, and would be refused.
	maps.DeleteFunc(namespace.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "pod-security.kubernetes.io/") })
	return &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, Labels: namespace.Labels}}
}

func keepNode(node *v1.Node, annotations Annotations) *v1.Node {
	status := &node.Status
	info := &node.Status.NodeInfo
	for i, c := range status.Conditions {
		status.Conditions[i] = v1.NodeCondition{Type: c.Type, Status: c.Status, Reason: c.Reason}
	}
	for i, t := range node.Spec.Taints {
		node.Spec.Taints[i] = v1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
	}
	return &v1.Node{
		ObjectMeta: keepMeta(node, annotations),
		Spec:       v1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: v1.NodeStatus{
			Capacity: status.Capacity, Allocatable: status.Allocatable, Conditions: status.Conditions,
			Images: status.Images, DeclaredFeatures: status.DeclaredFeatures,
			NodeInfo: v1.NodeSystemInfo{
				KernelVersion: info.KernelVersion, OSImage: info.OSImage, ContainerRuntimeVersion: info.ContainerRuntimeVersion,
				KubeletVersion: info.KubeletVersion, OperatingSystem: info.OperatingSystem, Architecture: info.Architecture,
			},
		},
	}
}

func keepPod(whole *v1.Pod, annotations Annotations) (*pod, error) {
	owner := metav1.GetControllerOfNoCopy(whole)
	_, static := whole.Annotations[v1.MirrorPodAnnotationKey]
	p := &pod{Pod: imported.Pod{
		Namespace: namespaceOf(whole), Name: whole.Name, Node: whole.Spec.NodeName,
		PerNode: static || owner != nil && owner.Kind == "DaemonSet", Terminating: whole.DeletionTimestamp != nil,
		Labels: whole.Labels, Annotations: annotations.apply(whole.Annotations), Claims: claimUses(whole),
	}}
	if owner != nil {
		p.Owner = &imported.Owner{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
	}
	switch pending := p.Node == ""; {
	case len(whole.Spec.Containers) == 0:
		return nil, errors.New("it has no spec.containers")
	case pending && whole.Status.Phase == v1.PodRunning:
		return nil, errors.New("it is running, but has no spec.nodeName; dump the pods with their nodes' names")
	case whole.Status.Phase == v1.PodSucceeded || whole.Status.Phase == v1.PodFailed:
		p.dropped = "finished pods"
	case pending && p.Terminating:
		p.dropped = "pending pods that are being deleted"
	case pending && len(whole.Spec.SchedulingGates) > 0:
		p.dropped = "pending pods behind a scheduling gate"
	}
	spec, err := json.Marshal(p.keepSpec(&whole.Spec))
	p.spec = unique.Make(string(spec))
	return p, err
}

// claimUses lists a pod's claims. That of an ephemeral volume becomes an ordinary one, which a pod of another name can use too.
func claimUses(whole *v1.Pod) (uses []imported.ClaimUse) {
	for _, volume := range whole.Spec.Volumes {
		name := volumeName(volume.Name)
		if claim := volume.PersistentVolumeClaim; claim != nil {
			uses = append(uses, imported.ClaimUse{Volume: name, Claim: claim.ClaimName, ReadOnly: claim.ReadOnly})
		} else if volume.Ephemeral != nil {
			uses = append(uses, imported.ClaimUse{Volume: name, Claim: ephemeral.VolumeClaimName(whole, &volume)})
		}
	}
	return uses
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
		InitContainers: keepContainers(s.InitContainers), Containers: keepContainers(s.Containers),
		NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations, TopologySpreadConstraints: s.TopologySpreadConstraints,
		SchedulerName: s.SchedulerName, PriorityClassName: s.PriorityClassName, Priority: s.Priority,
		RestartPolicy: s.RestartPolicy, HostNetwork: s.HostNetwork, OS: s.OS,
	}
	if s.Resources != nil {
		kept.Resources = &v1.ResourceRequirements{Requests: s.Resources.Requests, Limits: s.Resources.Limits}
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

// keepVolume keeps an image, which ImageLocality counts. Any other volume becomes an empty folder, and the pod lists its claims itself.
func (p *pod) keepVolume(source v1.VolumeSource) v1.VolumeSource {
	if source.Image != nil {
		return v1.VolumeSource{Image: source.Image}
	}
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
