package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/internal/harness"
)

func newImportCommand() *cobra.Command {
	var o harness.ImportOptions
	cmd := &cobra.Command{
		Use:   "import FILE... --out DIR",
		Short: "Turn a dump of your cluster into a workload",
		Long: `Import reads the nodes, pods, volumes, Services and controllers that kubectl wrote,
as YAML or JSON, and writes a folder to give to run as --workload. A FILE can also
be a folder, or - for standard input. It never contacts a cluster.

Environment values, commands and arguments are dropped, and the values of
annotations are blanked. Names, labels and images stay. In the kinds that
--keep-kind adds, free text is blanked too. Secrets are never kept.`,
		Example: `  kubectl get nodes,pods,ns,svc,rs,sts,rc,pv,pvc,sc,csinodes,csidrivers -A -o json > dump.json
  schedbench import dump.json --out ours
  schedbench run --plugin ImageLocality --workload ours`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New("import needs a file, a folder or -, with the output of `kubectl get nodes,pods,ns,svc,rs,sts,rc,pv,pvc,sc,csinodes,csidrivers -A -o json`")
			case cmd.Flags().Changed("nodes") && o.Nodes == 0:
				return errors.New("--nodes is 0; give more, or leave it out")
			}
			if err := cli.RefuseEmpty(cmd, "scheduler-name"); err != nil {
				return err
			}
			o.Paths = args
			o.Stdin = cmd.InOrStdin()
			o.Progress = cmd.ErrOrStderr()
			w, err := harness.Import(cmd.Context(), o)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			// Scripts read this line, so its numbers have no separators and its words never vary.
			fmt.Fprintf(out, "Imported %d nodes, %d running pods and %d pending pods in %d namespaces. A run measures %d pods.\n",
				w.Nodes, w.RunningPods, w.PendingPods, w.Namespaces, w.MeasuredPods)
			if len(w.Others) > 0 {
				fmt.Fprintf(out, "Other objects: %s.\n", tty.Line(strings.Join(w.Others, ", ")))
			}
			if len(w.Notes) > 0 {
				fmt.Fprintln(out, "\nLeft out or changed:")
			}
			for _, note := range w.Notes {
				fmt.Fprintf(out, "  %s\n", tty.Line(note))
			}
			// A path keeps a folder from being taken for the built-in workload of its name.
			if !strings.Contains(o.Out, "/") {
				o.Out = "./" + o.Out
			}
			next := []string{"schedbench", "run", "--workload", o.Out}
			if w.MeasuredPods == 0 {
				next = append(next, "--scheduler-config", "FILE")
			}
			_, err = fmt.Fprintln(out, "\nMeasure it with:", shell.Line(next))
			return err
		},
	}
	cmd.Flags().StringVar(&o.Out, "out", "", "the workload's folder `DIR`: new, empty or an earlier import")
	cmd.Flags().IntVar(&o.Nodes, "nodes", 0, "scale the cluster to this number `N` of nodes, as run can too")
	cmd.Flags().StringArrayVar(&o.KeepAnnotations, "keep-annotation", nil, "keep the values of the annotations whose key matches `PATTERN`, in which * is any text (repeatable)")
	cmd.Flags().StringArrayVar(&o.KeepKinds, "keep-kind", nil, "keep the objects of this `KIND` too, named as for kubectl get (repeatable)")
	cmd.Flags().StringArrayVar(&o.KeepFields, "keep-field", nil, "in those, keep the values of the fields that match `PATTERN`, such as PodGroup:spec.queue (repeatable)")
	cmd.Flags().StringVar(&o.SchedulerName, "scheduler-name", "", "measure the pods of the scheduler `NAME` (default: the one that most pods ask for)")
	return cmd
}
