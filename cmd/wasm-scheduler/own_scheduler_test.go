package main

import (
	"context"
	"os"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-base/cli"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"

	"github.com/schedbench/schedbench/plugin"
)

// notRetired is a native plugin. It keeps pods off the nodes that have the label "retired".
type notRetired struct{}

func newNotRetired(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
	return notRetired{}, nil
}

func (notRetired) Name() string { return "NotRetired" }

func (notRetired) Filter(_ context.Context, _ fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if _, retired := node.Node().Labels["retired"]; retired {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) were retired")
	}
	return nil
}

func ownSchedulerMain() {
	os.Exit(cli.Run(app.NewSchedulerCommand(
		app.WithPlugin("NotRetired", newNotRetired),
		app.WithPlugin("Mine", plugin.Factory("Mine")),
	)))
}
