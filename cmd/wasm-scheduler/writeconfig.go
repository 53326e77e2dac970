package main

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-base/logs"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

func writesConfig(command *cobra.Command) bool {
	return command.Flag("write-config-to").Value.String() != ""
}

// keepCredentials has --write-config-to write a file that works. A guest's factory overwrites
// the credentials in its args, so each gets a copy. kube-scheduler would log the file's
// text at -v=2, so the verbosity is lowered for the moment that the process has left.
func keepCredentials(registry frameworkruntime.Registry) error {
	for name, factory := range registry {
		registry[name] = func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
			if args != nil {
				args = args.DeepCopyObject()
			}
			return factory(ctx, args, handle)
		}
	}
	_, err := logs.GlogSetter("0")
	return err
}
