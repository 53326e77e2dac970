package selection

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// Notes say how the cluster differs from the one that it stands for.
func (c *Cluster) Notes() ([]string, error) {
	s, err := c.selection()
	if err != nil {
		return nil, err
	}
	notes, err := c.clusterNotes()
	return append(notes, s.notes...), err
}

// clusterNotes are the notes that hold whichever pods are measured.
func (c *Cluster) clusterNotes() (notes []string, err error) {
	for _, omission := range c.source.LeftOut {
		notes = append(notes, omission.String())
	}
	notes = appendBlanked(notes, "annotations whose values are blanked, as --keep-annotation does not name them", c.source.Blanked)
	notes = appendBlanked(notes, "values that have a stand-in, as --keep-field does not name them", c.source.BlankedFields)
	complaints, err := c.refusals()
	if len(complaints) > 0 {
		notes = append(notes, fmt.Sprintf("invalid nodes and kinds of pod, which the cluster tier's API server refuses: %d (%s)", len(complaints), complaints[0]))
	}
	return notes, err
}

func appendBlanked(notes []string, what string, blanked []imported.Omission) []string {
	var names []string
	values := 0
	for _, b := range blanked {
		names = append(names, b.What)
		values += b.Count
	}
	if values == 0 {
		return notes
	}
	return append(notes, fmt.Sprintf("%s: %d (%s)", what, values, human.Names(names)))
}

// refusals returns the API server's complaints about an imported cluster: its nodes, and one pod of each spec.
func (c *Cluster) refusals() (complaints []string, err error) {
	apiobjects.AllowPrivileged()
	for i := range c.scaled.Nodes {
		node := apiobjects.AdmitNode(c.scaled.Nodes[i].DeepCopy())
		if faults, err := apiobjects.ValidateNode(node); err != nil {
			return nil, err
		} else if len(faults) > 0 {
			complaints = append(complaints, fmt.Sprintf("node %s: %.300s", node.Name, faults[0]))
		}
	}
	store := newPodStore(c.scaled)
	for _, p := range slices.Concat(c.scaled.Running, c.scaled.Pending) {
		if store.admitted[p.Spec] != nil {
			continue
		}
		pod, err := store.admit(p)
		if err != nil {
			return nil, err
		}
		if faults, err := apiobjects.ValidatePod(pod); err != nil {
			return nil, err
		} else if len(faults) > 0 {
			complaints = append(complaints, fmt.Sprintf("pod %s/%s: %.300s", p.Namespace, p.Name, faults[0]))
		}
	}
	return complaints, nil
}
