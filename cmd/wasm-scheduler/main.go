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
	command = app.NewSchedulerCommand(func(registry runtime.Registry) error {
		return registerGuests(registry, command.Flag("config").Value.String())
	})
	answerVersion(command)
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

` + command.Long
	return command
}
