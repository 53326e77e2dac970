package testcase

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

const (
	// defaultChurnInterval is scheduler_perf's.
	defaultChurnInterval = 500 * time.Millisecond
	// keptByCreate is how many objects from each template the mode create leaves
	// standing, if it has no number. scheduler_perf would let them pile up.
	keptByCreate = 10
	// unpacedUpdates is about how many updates an API server takes from one client in a second.
	unpacedUpdates = 200
)

// addChurn adds Number objects from each template, which come and go. In the
// mode recreate all come and then all go; in the mode create each goes just
// before it comes again.
func (b *objectsBuilder) addChurn(s *maker) error {
	if slices.ContainsFunc(s.templates, func(t objectTemplate) bool { return t.kind != "Node" }) {
		if err := b.AddNamespace(s.namespace, &v1.Namespace{}); err != nil {
			return err
		}
	}
	defer b.Borrow()()
	var creations, deletions, replacements []apiobjects.Change
	for range cmp.Or(s.Number.Value, keptByCreate) {
		for t := range s.templates {
			object, meta, err := s.churned(t)
			if err != nil {
				return err
			}
			// scheduler_perf carries on when an object cannot be created.
			if b.Identify(s.templates[t].kind, meta) == nil {
				creation := apiobjects.Change{Object: object}
				deletion := apiobjects.Change{Object: object, Delete: true}
				creations = append(creations, creation)
				deletions = append(deletions, deletion)
				replacements = append(replacements, deletion, creation)
			}
		}
	}
	interval := cmp.Or(time.Duration(s.IntervalMilliseconds.Value)*time.Millisecond, defaultChurnInterval) / time.Duration(len(s.templates))
	switch {
	case len(creations) == 0:
	case s.Mode.Value == "recreate":
		b.Churn = append(b.Churn, apiobjects.Churn{Changes: slices.Concat(creations, deletions), Interval: interval})
	default:
		b.Churn = append(b.Churn, apiobjects.Churn{Changes: replacements, Interval: interval / 2})
	}
	return nil
}

// churned makes an object from one of a churn operation's templates.
func (m *maker) churned(template int) (apiobjects.Object, *metav1.ObjectMeta, error) {
	switch m.templates[template].kind {
	case "Node":
		node, err := m.node(template, 0)
		if err != nil {
			return nil, nil, err
		}
		return node, &node.ObjectMeta, nil
	case "Pod":
		pod, err := m.podFrom(template, 0)
		if err != nil {
			return nil, nil, err
		}
		return pod, &pod.ObjectMeta, nil
	}
	service, err := decode(m, template, 0, func() *v1.Service { return &v1.Service{} })
	if err != nil {
		return nil, nil, err
	}
	service.Namespace = m.namespace
	return service, &service.ObjectMeta, nil
}

// addUpdates applies an updateAny of nodes. One that comes before the measured
// pods changes the nodes for good; a later one is a churn that is then undone.
func (b *objectsBuilder) addUpdates(s *maker) error {
	updates, err := inParallel(s.count, func(i int) (*v1.Node, error) { return s.node(0, i) })
	if err != nil {
		return err
	}
	indexes := map[string]int{}
	for i, node := range b.Nodes {
		indexes[node.Name] = i
	}
	var changes, reversals []apiobjects.Change
	for _, node := range updates {
		i, exists := indexes[node.Name]
		if !exists {
			return fmt.Errorf("no createNodes operation makes a node named %q", node.Name)
		}
		node.UID = b.Nodes[i].UID
		node.CreationTimestamp = b.Nodes[i].CreationTimestamp
		if len(b.Pods) == 0 {
			b.Nodes[i] = node
			continue
		}
		changes = append(changes, apiobjects.Change{Object: node})
		reversals = append(reversals, apiobjects.Change{Object: b.Nodes[i]})
	}
	if len(changes) > 0 {
		b.Churn = append(b.Churn, apiobjects.Churn{Changes: append(changes, reversals...), Interval: time.Second / time.Duration(cmp.Or(s.UpdatePerSecond.Value, unpacedUpdates))})
	}
	return nil
}
