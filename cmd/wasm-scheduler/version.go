package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/component-base/version/verflag"

	"github.com/schedbench/schedbench/internal/build"
)

// answerVersion makes --version print the versions built into this binary, where kube-scheduler
// prints only that of Kubernetes.
// The flag's other forms, --version=raw and --version=vX.Y.Z, stay kube-scheduler's.
func answerVersion(command *cobra.Command) {
	schedule := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flag("version").Value.String() != string(verflag.VersionTrue) {
			return schedule(cmd, args)
		}
		v := build.Versions()
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "wasm-scheduler %s\ncommit %s\nKubernetes %s\nwazero %s\nGo %s\n",
			v.Schedbench, cmp.Or(v.Commit, "unknown"), v.Kubernetes, v.Wazero, v.Go)
		return err
	}
}
