package observe

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
)

// probeName is the name of the [probe] in the scheduler's profiles.
const probeName = "SchedbenchProbe"

// probe is the PostBind plugin that tells of each bound pod, the same in every arm.
type probe func(*v1.Pod)

func (probe) Name() string { return probeName }

func (p probe) PostBind(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) { p(pod) }

// enableProbe puts the probe first, so that a slow PostBind plugin does not delay a pod's bind time.
func enableProbe(plugins *config.Plugins) {
	plugins.PostBind.Enabled = append([]config.Plugin{{Name: probeName}}, plugins.PostBind.Enabled...)
	plugins.MultiPoint.Enabled = append(plugins.MultiPoint.Enabled, config.Plugin{Name: probeName})
}
