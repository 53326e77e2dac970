// Command wasm-scheduler is the stock kube-scheduler with WebAssembly plugins.
//
// It takes kube-scheduler's flags. Each entry of a profile's pluginConfig whose
// args have a guestURL becomes a plugin of that name, which runs that guest.
package main

import (
	"os"

	"github.com/spf13/cobra"
	"k8s.io/component-base/cli"

	// kube-scheduler's own main registers the same three.
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

func main() {
	os.Exit(cli.Run(newCommand()))
}

func newCommand() *cobra.Command {
	var command *cobra.Command
	var versions emulation
	// kube-scheduler calls this once it has applied its flags and set up logging.
	command = app.NewSchedulerCommand(func(registry runtime.Registry) error {
		versions.announce()
		if err := registerGuests(registry, command.Flag("config").Value.String()); err != nil {
			return err
		}
		if writesConfig(command) {
			return keepCredentials(registry)
		}
		return serveHealth(command)
	})
	applyFlags := command.PersistentPreRunE
	command.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := versions.choose(cmd); err != nil {
			return err
		}
		return applyFlags(cmd, args)
	}
	answerVersion(command)
	addHealthFlag(command)
	command.Use = "wasm-scheduler"
	command.Long = `wasm-scheduler is the stock kube-scheduler with WebAssembly plugins. In the file
given to --config, each pluginConfig entry whose args have a guestURL becomes a
plugin of that name. For example, "wasm-scheduler --config scheduler.yaml" with:

  apiVersion: kubescheduler.config.k8s.io/v1
  kind: KubeSchedulerConfiguration
  profiles:
  - plugins:
      multiPoint:
        enabled: [{name: Mine}]
    pluginConfig:
    - name: Mine
      args: {guestURL: "file:///etc/kubernetes/mine.wasm"}

Unless --emulated-version is given, it emulates an API server that is older.

With --guest-health-address=HOST:PORT it serves /healthz/guests there, which
answers 503 while a guest keeps failing.

` + command.Long
	return command
}
