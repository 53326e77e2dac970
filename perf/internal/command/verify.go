package command

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/perf/internal/harness"
	"github.com/schedbench/schedbench/perf/internal/job"
)

func newVerifyCommand() *cobra.Command {
	var o request.Request
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that a plugin's arms give the same answers",
		Long: `Verify runs the arms of each plugin on generated clusters and on the workloads'
pods and nodes, compares their answers, and prints what was exercised. It exits 1
at the first disagreement, showing both answers and a small pod and node that give
them, and 3 if the reference never rejected a node or told two apart, or read
something that was never varied.`,
		Example: `  schedbench verify
  schedbench verify --plugin TaintToleration --guest wasm=port.wasm`,
		Args: cli.OnlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Progress = cmd.ErrOrStderr()
			agreements, err := harness.Verify(cmd.Context(), o)
			for _, a := range agreements {
				printAgreement(cmd.OutOrStdout(), a)
			}
			return err
		},
	}
	option.AddFlags(cmd.Flags(), &o, option.Verify)
	return cmd
}

// mostAnswers is how many answers are printed for a point. Reasons that name a pod or node are countless.
const mostAnswers = 16

func printAgreement(w io.Writer, a harness.Agreement) {
	others := human.And(a.Arms[1:])
	if a.Exercised {
		fmt.Fprintf(w, "%s: all %d answers of %s equal those of %s, which were:\n", a.Plugin, a.Answers, others, a.Arms[0])
	} else {
		fmt.Fprintf(w, "%s: NOT EXERCISED: %s had only these answers of %s to agree with:\n", a.Plugin, others, a.Arms[0])
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for rest := a.Tally; len(rest) > 0; {
		at := rest[0].Point
		n := slices.IndexFunc(rest, func(o job.AnswerCount) bool { return o.Point != at })
		if n < 0 {
			n = len(rest)
		}
		for _, o := range rest[:min(n, mostAnswers)] {
			answer := o.Status
			if o.Reason != "" {
				answer += ": " + o.Reason
			} else if at == point.Score.String() {
				answer += fmt.Sprintf(", distinct scores: %d", a.DistinctScores)
			}
			fmt.Fprintf(table, "  %s\t%8d\t%s\n", at, o.Count, answer)
		}
		if n > mostAnswers {
			fmt.Fprintf(table, "  %s\t\tand %d rarer answers\n", at, n-mostAnswers)
		}
		rest = rest[n:]
	}
	_ = table.Flush() // As for the other lines, a closed output does not change the exit code.
	for _, unvaried := range a.Unvaried {
		fmt.Fprintf(w, "  NOT VARIED: %s %s\n", a.Arms[0], unvaried)
	}
	for _, gap := range a.Gaps {
		fmt.Fprintf(w, "  warning: %s\n", gap)
	}
	for _, note := range a.Notes {
		fmt.Fprintf(w, "  note: %s\n", note)
	}
}
