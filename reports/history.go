package reports

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

func newHistoryCommand() *cobra.Command {
	var store, branch, format, out string
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Keep results by commit, and find where performance changed",
		Long: `History orders the runs in a store by the commit graph, and finds the steps and
slow drifts in every benchmark. Run it in the repository that was measured.`,
		Example: `  schedbench history add results/latest
  schedbench history
  schedbench history --out history.html`,
		Args: cobra.NoArgs,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flag("store").Changed {
				store = string(history.FindStore(cmd.Context()))
			}
			return cli.RefuseEmpty(cmd, "store", "commit", "branch", "match")
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			toFile := out != "" && out != "-" && out != "/dev/stdout"
			chosen := report.Format(cmp.Or(format, string(report.Text)))
			if format == "" && toFile {
				if chosen, err = report.FormatOf(out); err != nil {
					return fmt.Errorf("the extension of %s names no format; use .html, .txt, .md or .json, or give --format", out)
				}
			}
			h, err := report.OpenHistory(cmd.Context(), store, branch)
			if err != nil {
				return err
			}
			if !toFile {
				return h.Write(cmd.OutOrStdout(), chosen)
			}
			if err := h.WriteFile(out, chosen); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), out)
			return err
		},
	}
	cmd.PersistentFlags().StringVar(&store, "store", "", "the folder `DIR` that holds the history (default "+history.DefaultStore+", here or above in the repository)")
	cmd.Flags().StringVar(&branch, "branch", "", "follow the first parents of this git `REF` (default HEAD)")
	cmd.Flags().StringVar(&format, "format", "", "text, markdown, json or html (default by the extension of --out, else text)")
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE`, and not to standard output")
	cli.Complete(cmd, "format", cobra.ShellCompDirectiveNoFileComp, string(report.Text), string(report.Markdown), string(report.JSON), string(report.HTML))
	cmd.AddCommand(newHistoryAddCommand(&store), newHistoryAcceptCommand(&store))
	return cmd
}

func newHistoryAddCommand(store *string) *cobra.Command {
	var ref string
	cmd := &cobra.Command{
		Use:   "add RESULT",
		Short: "File a result folder or a Go benchmark file under a commit",
		Long: `Add files a result folder under the commit that it was measured at, and a file of
Go benchmark output, or - for standard input, under HEAD. Adding it again changes nothing.`,
		Example: `  schedbench history add results/latest
  schedbench history add bench.txt --commit v1.2.0`,
		Args: cli.Arguments(1, 1, "history add takes one result folder or Go benchmark file, such as results/latest"),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := results.Open(args[0])
			if err != nil {
				return err
			}
			commit, err := commitOf(cmd.Context(), result, ref)
			if err != nil {
				return err
			}
			isNew := !history.Store(*store).Exists()
			path, added, err := history.Store(*store).Add(commit, result)
			if err != nil {
				return err
			}
			if isNew {
				fmt.Fprintln(cmd.ErrOrStderr(), "started a new history in", *store)
			}
			for _, warning := range result.Warnings {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
			if ref == "" && len(result.Folders) == 0 && isDirty(cmd.Context()) {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning: the work tree has uncommitted changes; if they were measured, delete the file")
			}
			return showFiled(cmd, "filed under", commit, path, added)
		},
	}
	cmd.Flags().StringVar(&ref, "commit", "", "file it under this git `REF` instead")
	return cmd
}

func newHistoryAcceptCommand(store *string) *cobra.Command {
	var ref, match, reason string
	cmd := &cobra.Command{
		Use:   "accept",
		Short: "Record that the level at a commit is intended",
		Long:  "Accept makes the level at a commit the one from which `schedbench gate --history` measures drift.",
		Example: `  schedbench history accept --reason 'Score now reads taints'
  schedbench history accept --commit main~3 --match '/plugin:Mine .unit:ns/op'`,
		Args: cli.OnlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			commit, err := resolve(cmd.Context(), ref)
			if err != nil {
				return err
			}
			path, added, err := history.Store(*store).Accept(commit, match, reason)
			if err != nil {
				return err
			}
			return showFiled(cmd, "accepted the level at", commit, path, added)
		},
	}
	cmd.Flags().StringVar(&ref, "commit", "HEAD", "the git `REF` whose level is intended")
	cmd.Flags().StringVar(&match, "match", "*", "accept only the series that this benchstat `FILTER` matches")
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` that the history shows beside the change")
	return cmd
}

// commitOf returns the commit that ref names, else the one that the result records, else HEAD.
func commitOf(ctx context.Context, r *results.Result, ref string) (results.Commit, error) {
	if ref != "" || len(r.Folders) == 0 {
		return resolve(ctx, cmp.Or(ref, "HEAD"))
	}
	switch source := r.Folders[0].Run.Source; {
	case source == nil:
		return results.Commit{}, fmt.Errorf("%s does not record the commit that it was measured at; name it with --commit", r.Path)
	case source.Dirty:
		return results.Commit{}, fmt.Errorf("%s was measured with uncommitted changes to %s; commit them and measure again, or give --commit to file it anyway", r.Path, source.Short())
	default:
		return source.Commit, nil
	}
}

func isDirty(ctx context.Context) bool {
	source := git.SourceOf(ctx, ".")
	return source != nil && source.Dirty
}

func resolve(ctx context.Context, ref string) (results.Commit, error) {
	repository, err := git.Open(ctx, ".")
	if err != nil {
		return results.Commit{}, err
	}
	commit, err := repository.Resolve(ctx, ref)
	return commit.Commit, err
}

func showFiled(cmd *cobra.Command, what string, commit results.Commit, path string, added bool) error {
	if !added {
		what = "already " + what
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s %s %q: %s\n", what, commit.Short(), commit.Subject, path)
	return err
}
