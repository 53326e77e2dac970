package imported

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

// belongings is what comes and goes with a node when a cluster is scaled.
type belongings struct {
	pods    []Pod
	csiNode *storagev1.CSINode
	kept    []*unstructured.Unstructured
}

// scaler fills a cluster with the nodes of another, and with copies of them.
type scaler struct {
	scaled   *Cluster
	of       map[string]*belongings
	bindings Bindings
	// volumeKeys are the node labels by which volumes choose nodes.
	volumeKeys sets.Set[string]
	// copied are the claims and volumes of the copied pods.
	copied []Binding
}

// newScaler starts with the objects that belong to no node.
func newScaler(c *Cluster) *scaler {
	s := &scaler{scaled: new(*c), of: map[string]*belongings{}, bindings: c.Bindings(), volumeKeys: sets.New[string]()}
	s.scaled.Nodes = nil
	s.scaled.Running = nil
	s.scaled.CSINodes = nil
	s.scaled.Kept = nil
	for i := range c.Nodes {
		s.of[c.Nodes[i].Name] = &belongings{}
	}
	for _, p := range c.Running {
		s.of[p.Node].pods = append(s.of[p.Node].pods, p)
	}
	for _, csiNode := range c.CSINodes {
		if node := s.of[csiNode.Name]; node != nil {
			node.csiNode = csiNode
		}
	}
	for _, o := range c.Kept {
		nodeName, _, _ := unstructured.NestedString(o.Object, "spec", "nodeName")
		if node := cmp.Or(s.of[nodeName], s.of[o.GetName()]); node != nil {
			node.kept = append(node.kept, o)
		} else {
			s.scaled.Kept = append(s.scaled.Kept, o)
		}
	}
	for _, volume := range c.Volumes {
		for _, requirement := range nodeRequirements(volume) {
			s.volumeKeys.Insert(requirement.Key)
		}
	}
	return s
}

func (s *scaler) add(node *v1.Node, has *belongings) {
	s.scaled.Nodes = append(s.scaled.Nodes, *node)
	s.scaled.Running = append(s.scaled.Running, has.pods...)
	s.scaled.Kept = append(s.scaled.Kept, has.kept...)
	if has.csiNode != nil {
		s.scaled.CSINodes = append(s.scaled.CSINodes, has.csiNode)
	}
}

// addCopy adds a node and its belongings under names with a prefix. Plugins look at the end of a name, so that stays.
func (s *scaler) addCopy(original *v1.Node, prefix string) {
	// A cluster that was stored at another size has copies already.
	for s.of[prefix+original.Name] != nil {
		prefix = "re" + prefix
	}
	node := s.copyNode(original, prefix)
	had := s.of[original.Name]
	has := &belongings{}
	newNames := map[string]string{original.Name: node.Name}
	copied := sets.New[Binding]()
	for _, p := range had.pods {
		p.Name = prefix + p.Name
		p.Node = node.Name
		p.Claims = slices.Clone(p.Claims)
		for i, use := range p.Claims {
			old := s.bindings.Of(p, use)
			binding := old.Copy(prefix)
			local := moveVolume(binding.Volume, original, node)
			if old.Shared() && !local {
				continue
			}
			p.Claims[i].Claim = binding.Claim.Name
			// Pods of one node can share any claim.
			if !copied.Has(old) {
				copied.Insert(old)
				newNames[old.Volume.Name] = binding.Volume.Name
				s.copied = append(s.copied, binding)
			}
		}
		has.pods = append(has.pods, p)
	}
	if had.csiNode != nil {
		has.csiNode = had.csiNode.DeepCopy()
		has.csiNode.Name = node.Name
	}
	for _, o := range had.kept {
		name := prefix + o.GetName()
		o = o.DeepCopy()
		replaceNames(o.Object, newNames)
		o.SetName(name)
		has.kept = append(has.kept, o)
	}
	s.add(node, has)
}

// copyNode gives the prefix to a node's name, its host name, and the labels by which local volumes name it.
func (s *scaler) copyNode(original *v1.Node, prefix string) *v1.Node {
	node := original.DeepCopy()
	node.Name = prefix + node.Name
	for key, value := range original.Labels {
		namesNode := value == original.Name || value != "" && value == original.Labels[v1.LabelHostname]
		if key == v1.LabelHostname || namesNode && s.volumeKeys.Has(key) {
			value = prefix + value
			node.Labels[key] = strings.TrimRight(value[:min(len(value), validation.LabelValueMaxLength)], "-_.")
		}
	}
	return node
}

// moveVolume makes a volume that is local to a node local to its copy, and reports whether it is such a one.
func moveVolume(volume *v1.PersistentVolume, from, to *v1.Node) (local bool) {
	for _, requirement := range nodeRequirements(volume) {
		key := requirement.Key
		i := slices.Index(requirement.Values, from.Labels[key])
		if i >= 0 && to.Labels[key] != from.Labels[key] {
			requirement.Values[i] = to.Labels[key]
			local = true
		}
	}
	return local
}

// replaceNames changes, in place, each text of a JSON value that is one of the old names.
func replaceNames(value any, newNames map[string]string) any {
	switch value := value.(type) {
	case string:
		return cmp.Or(newNames[value], value)
	case []any:
		for i, item := range value {
			value[i] = replaceNames(item, newNames)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = replaceNames(member, newNames)
		}
	}
	return value
}

// finish returns the cluster without the claims and volumes that have gone with their pods. Shared ones stay.
func (s *scaler) finish(before *Cluster) *Cluster {
	scaled := s.scaled.With(s.copied)
	gone := claimsOf(before.Running).Difference(claimsOf(slices.Concat(scaled.Running, scaled.Pending)))
	dropped := sets.New[Object]()
	for name := range gone {
		if b := s.bindings[name]; !b.Shared() {
			dropped.Insert(b.Claim, b.Volume)
		}
	}
	scaled.Claims = slices.DeleteFunc(slices.Clone(scaled.Claims), func(o *v1.PersistentVolumeClaim) bool { return dropped.Has(o) })
	scaled.Volumes = slices.DeleteFunc(slices.Clone(scaled.Volumes), func(o *v1.PersistentVolume) bool { return dropped.Has(o) })
	return scaled
}

func claimsOf(pods []Pod) sets.Set[types.NamespacedName] {
	claims := sets.New[types.NamespacedName]()
	for _, p := range pods {
		for _, use := range p.Claims {
			claims.Insert(types.NamespacedName{Namespace: p.Namespace, Name: use.Claim})
		}
	}
	return claims
}
