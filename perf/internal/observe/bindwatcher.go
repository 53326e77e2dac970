package observe

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
)

// bindWatcherName is the name of the [bindWatcher] in the scheduler's profiles.
const bindWatcherName = "SchedbenchProbe"

// bindWatcher is the PostBind plugin that tells of each bound pod, the same in every arm.
type bindWatcher func(*v1.Pod)

func (bindWatcher) Name() string { return bindWatcherName }

func (p bindWatcher) PostBind(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) { p(pod) }

// enableBindWatcher puts the bindWatcher first, so that a slow PostBind plugin does not delay a pod's bind time.
func enableBindWatcher(plugins *config.Plugins) {
	plugins.PostBind.Enabled = append([]config.Plugin{{Name: bindWatcherName}}, plugins.PostBind.Enabled...)
	plugins.MultiPoint.Enabled = append(plugins.MultiPoint.Enabled, config.Plugin{Name: bindWatcherName})
}
