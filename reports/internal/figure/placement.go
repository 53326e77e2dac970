package figure

import (
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Placements shows for how many pods each arm differs from its reference, and then the packing wherever one does.
func (m Maker) Placements(s *summary.Summary) []Figure {
	placements := s.Placements()
	if len(placements) == 0 {
		return nil
	}
	shares := Figure{Title: "Pods with other best nodes", Finding: "Every arm has the same best nodes as its reference, for every pod.",
		Note: "The scheduler picks at random among the nodes with the highest score, so two runs of one arm put most pods on different nodes. " +
			"Here every arm's whole profile filters and scores all nodes for each pod in the same cluster state, and the sets of best nodes are compared.",
		Table: layout.NewTable([]string{"Arm"}, "Pods", "That differ", "Share")}
	rows := chart.Rows{Axis: chart.Axis{Label: "share of pods whose best nodes are not the reference's", Kind: human.Fraction, Linear: true}, Aligned: true}
	var packings []Figure
	for _, p := range placements {
		group := chart.Group{Title: p.Title() + ", against " + m.names.Name(p.Arms[0].Arm)}
		heading := layout.Cell{Text: group.Title, Tone: layout.Subheading}
		if p.Unplaced > 0 {
			heading.Aside = "which found no node for " + human.Plural(p.Unplaced, "pod")
		}
		shares.Table.Add(heading)
		for _, arm := range p.Arms[1:] {
			share := layout.Cell{Text: human.Share(p.Share(arm)), Hint: arm.Example}
			if arm.Differing > 0 {
				share.Tone = layout.Strong
			}
			shares.Table.Add(m.Arm(arm.Arm), layout.Cell{Text: human.Int(p.Pods)}, layout.Cell{Text: human.Int(arm.Differing)}, share)
			group.Rows = append(group.Rows, m.row(arm.Arm, share.Text, chart.Share(p.Share(arm))))
		}
		rows.Groups = append(rows.Groups, group)
		if p.Differs() {
			shares.Finding = ""
			packings = append(packings, m.packing(p))
		}
	}
	if len(packings) > 0 {
		shares.Chart = rows.Draw()
	}
	return append([]Figure{shares}, packings...)
}

// packing shows the cluster after each arm has placed the pods by itself.
func (m Maker) packing(p summary.Placement) Figure {
	f := Figure{Title: "Packing of " + p.Title(), Finding: p.Finding(),
		Note: "Each arm placed the same " + human.Plural(p.Pods, "pod") + " by itself, without preemption. The control is the reference with other luck in ties: " +
			"a difference that it shows too is chance. A box holds half of the nodes, and its line reaches the emptiest and the fullest. " +
			"The spread is the standard deviation over the nodes.",
		Table: layout.NewTable([]string{"Arm"}, "Unschedulable", "Nodes used", "CPU spread", "Least CPU", "Most CPU", "Memory spread", "Least memory", "Most memory")}
	if i := slices.IndexFunc(p.Arms, func(arm results.ArmPlacement) bool { return arm.Example != "" }); i >= 0 {
		f.Finding += " The first difference: " + p.Arms[i].Example + "."
	}
	groups := []chart.Group{{Title: "CPU"}, {Title: "Memory"}}
	for _, arm := range p.Arms {
		if arm.Packing == nil {
			continue
		}
		cells := []layout.Cell{m.Arm(arm.Arm), {Text: human.Int(arm.Packing.Unschedulable)}, {Text: human.Int(arm.Packing.NodesUsed)}}
		for i, u := range []results.Utilization{arm.Packing.CPU, arm.Packing.Memory} {
			cells = append(cells, layout.Cell{Text: human.Fraction.Format(u.StdDev)}, layout.Cell{Text: human.Fraction.Format(u.Min)}, layout.Cell{Text: human.Fraction.Format(u.Max)})
			groups[i].Rows = append(groups[i].Rows, m.row(arm.Arm, "", chart.Quartiles{u.Min, u.P25, u.Median, u.P75, u.Max}))
		}
		f.Table.Add(cells...)
	}
	f.Chart = chart.Rows{Axis: chart.Axis{Label: "share of a node that is requested", Kind: human.Fraction, Linear: true, FromZero: true}, Groups: groups}.Draw()
	return f
}
