package generate

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

const deviceDriver, deviceClass = "device.example.com", "accelerator"

// listDevices gives each node none, one or two devices. Those of one node are tainted.
func (g *generator) listDevices() {
	g.list(&resourcev1.DeviceClass{ObjectMeta: meta("", deviceClass)})
	for i := range equippedNodes {
		slice := &resourcev1.ResourceSlice{ObjectMeta: meta("", nodeName(i)), Spec: resourcev1.ResourceSliceSpec{
			Driver: deviceDriver, NodeName: new(nodeName(i)), Pool: resourcev1.ResourcePool{Name: nodeName(i), ResourceSliceCount: 1},
		}}
		for device := range i % 3 {
			slice.Spec.Devices = append(slice.Spec.Devices, resourcev1.Device{Name: fmt.Sprintf("device-%d", device)})
		}
		g.list(slice)
	}
	g.list(&resourcev1.DeviceTaintRule{ObjectMeta: meta("", "broken"), Spec: resourcev1.DeviceTaintRuleSpec{
		DeviceSelector: &resourcev1.DeviceTaintSelector{Pool: new(nodeName(4))},
		Taint:          resourcev1.DeviceTaint{Key: "example.com/broken", Effect: resourcev1.DeviceTaintEffectNoSchedule},
	}})
}

// listDeviceClaims lists claims for one device, for two, for two or else one, and one that has its device.
func (g *generator) listDeviceClaims(namespace string) {
	claim := func(name string, request resourcev1.DeviceRequest) *resourcev1.ResourceClaim {
		request.Name = "device"
		c := &resourcev1.ResourceClaim{ObjectMeta: meta(namespace, name)}
		c.Spec.Devices.Requests = []resourcev1.DeviceRequest{request}
		return c
	}
	exactly := func(count int64) resourcev1.DeviceRequest {
		return resourcev1.DeviceRequest{Exactly: &resourcev1.ExactDeviceRequest{
			DeviceClassName: deviceClass, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: count,
		}}
	}
	var preferences resourcev1.DeviceRequest
	for _, count := range []int64{2, 1} {
		preferences.FirstAvailable = append(preferences.FirstAvailable, resourcev1.DeviceSubRequest{
			Name: fmt.Sprintf("count-%d", count), DeviceClassName: deviceClass, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: count,
		})
	}
	allocated := claim("allocated", exactly(1))
	allocated.Status.Allocation = &resourcev1.AllocationResult{NodeSelector: nodesWith(v1.LabelTopologyZone, zones[0])}
	// While another pod uses the claim PostFilter leaves it alone, and the arms' listers stay alike.
	allocated.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: "another", UID: "another"}}
	g.list(claim("one", exactly(1)), claim("two", exactly(2)), claim("either", preferences), allocated)
}

func (g *generator) addDeviceClaims(pod *v1.Pod) {
	if g.oneIn(8) {
		for _, name := range some(g, "one", "two", "either", "allocated", "missing") {
			pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, v1.PodResourceClaim{Name: name, ResourceClaimName: &name})
		}
	}
}
