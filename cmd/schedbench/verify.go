package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf"
)

func newVerifyCommand() *cobra.Command {
	var o perf.Options
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that a plugin's arms give the same answers",
		Long: `Verify runs the arms of each plugin on generated clusters and on the workloads'
pods and nodes, compares their answers, and prints what was exercised. It exits 1
at the first disagreement, showing both answers and a small pod and node that give
them, and 3 if the reference never rejected a node or told two apart.`,
		Example: `  schedbench verify
  schedbench verify --plugin TaintToleration --guest wasm=port.wasm`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Progress = cmd.ErrOrStderr()
			agreements, err := perf.Verify(cmd.Context(), o)
			for _, a := range agreements {
				printAgreement(cmd.OutOrStdout(), a)
			}
			if errors.Is(err, perf.ErrUnexercised) {
				return exit.With(exit.Inconclusive, err)
			}
			return err
		},
	}
	addOptionFlags(cmd, &o, option.Verify)
	return cmd
}

// maxOutcomes is how many answers are printed for a point. Reasons that name a pod or node are countless.
const maxOutcomes = 16

func printAgreement(w io.Writer, a perf.Agreement) {
	others := strings.Replace(strings.Join(a.Arms[1:], " and "), " and ", ", ", max(len(a.Arms)-3, 0))
	if a.Exercised {
		fmt.Fprintf(w, "%s: all %d answers of %s equal those of %s, which were:\n", a.Plugin, a.Answers, others, a.Arms[0])
	} else {
		fmt.Fprintf(w, "%s: NOT EXERCISED: %s had only these answers of %s to agree with:\n", a.Plugin, others, a.Arms[0])
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for rest := a.Outcomes; len(rest) > 0; {
		at := rest[0].Point
		n := slices.IndexFunc(rest, func(o perf.Outcome) bool { return o.Point != at })
		if n < 0 {
			n = len(rest)
		}
		for _, o := range rest[:min(n, maxOutcomes)] {
			answer := o.Status
			if o.Reason != "" {
				answer += ": " + o.Reason
			} else if at == point.Score.String() {
				answer += fmt.Sprintf(", distinct scores: %d", a.DistinctScores)
			}
			fmt.Fprintf(table, "  %s\t%8d\t%s\n", at, o.Count, answer)
		}
		if n > maxOutcomes {
			fmt.Fprintf(table, "  %s\t\tand %d rarer answers\n", at, n-maxOutcomes)
		}
		rest = rest[n:]
	}
	_ = table.Flush() // As for the other lines, a closed output does not change the exit code.
	for _, gap := range a.Gaps {
		fmt.Fprintf(w, "  warning: %s\n", gap)
	}
	for _, note := range a.Notes {
		fmt.Fprintf(w, "  note: %s\n", note)
	}
}
