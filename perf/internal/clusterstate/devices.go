package clusterstate

import (
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/cache"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"
)

// newDeviceManager returns the scheduler's view of the cluster's devices.
func (w *State) newDeviceManager() (fwk.SharedDRAManager, error) {
	gates := utilfeature.DefaultFeatureGate
	resources := w.informers.Resource().V1()
	options := tracker.Options{
		EnableDeviceTaintRules:   gates.Enabled(features.DRADeviceTaintRules),
		EnableConsumableCapacity: gates.Enabled(features.DRAConsumableCapacity),
		SliceInformer:            resources.ResourceSlices(),
		KubeClient:               w.store.Client(),
	}
	if options.EnableDeviceTaintRules {
		options.TaintInformer = resources.DeviceTaintRules()
	}
	tracked, err := tracker.StartTracker(w.ctx, options)
	if err != nil {
		return nil, err
	}
	claims := assumecache.NewAssumeCache(w.logger, resources.ResourceClaims().Informer(), "ResourceClaim", "", nil)
	manager := dynamicresources.NewDRAManager(w.ctx, claims, tracked, w.informers)
	if gates.Enabled(features.DRAExtendedResource) {
		if _, err := resources.DeviceClasses().Informer().AddEventHandler(manager.DeviceClassResolver().(cache.ResourceEventHandler)); err != nil {
			return nil, err
		}
	}
	if w.informers.started.Load() {
		return manager, w.Drain()
	}
	return manager, nil
}
