package testcase

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
)

// compiledSelectors is how many CEL expressions the allocator keeps, as in the scheduler.
const compiledSelectors = 10

// allocateClaims gives devices to the resource claims of a namespace, or of all. Like
// scheduler_perf it uses the scheduler's allocator, and takes a random node on which a claim fits.
func (b *objectsBuilder) allocateClaims(s *maker) error {
	ctx := context.Background()
	gates := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	selectors := cel.NewCache(compiledSelectors, cel.Features{
		EnableConsumableCapacity: gates.EnableDRAConsumableCapacity,
		EnableListTypeAttributes: gates.EnableDRAListTypeAttributes,
	})
	classes := deviceClasses(ofType[*resourcev1.DeviceClass](b.Others))
	deviceSlices := ofType[*resourcev1.ResourceSlice](b.Others)
	claims := ofType[*resourcev1.ResourceClaim](b.Others)
	taken := structured.AllocatedState{
		AllocatedDevices:         sets.New[structured.DeviceID](),
		AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity:       structured.NewConsumedCapacityCollection(),
	}
	for _, claim := range claims {
		noteAllocation(taken, claim)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, claim := range claims {
		if claim.Status.Allocation != nil || s.namespace != "" && claim.Namespace != s.namespace {
			continue
		}
		allocator, err := structured.NewAllocator(ctx, dynamicresources.AllocatorFeatures(gates), taken, classes, deviceSlices, selectors)
		if err != nil {
			return err
		}
		for _, i := range random.Perm(len(b.Nodes)) {
			results, err := allocator.Allocate(ctx, b.Nodes[i], []*resourcev1.ResourceClaim{claim})
			if err != nil {
				return fmt.Errorf("the claim %s: %w", claim.Name, err)
			}
			if results != nil {
				claim.Status.Allocation = &results[0]
				break
			}
		}
		if claim.Status.Allocation == nil {
			return fmt.Errorf("no node has free devices for the claim %s; make fewer claims, or more devices", claim.Name)
		}
		noteAllocation(taken, claim)
		b.record(claim)
	}
	return nil
}

// noteAllocation adds the devices of a claim, if it has any, to those that are taken.
func noteAllocation(taken structured.AllocatedState, claim *resourcev1.ResourceClaim) {
	if claim.Status.Allocation == nil {
		return
	}
	for _, result := range claim.Status.Allocation.Devices.Results {
		device := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
		taken.AllocatedDevices.Insert(device)
		if result.ShareID == nil {
			continue
		}
		taken.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(device, result.ShareID))
		if result.ConsumedCapacity != nil {
			taken.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(device, result.ConsumedCapacity))
		}
	}
}

// deviceClasses is a [structured.DeviceClassLister].
type deviceClasses []*resourcev1.DeviceClass

func (c deviceClasses) List() ([]*resourcev1.DeviceClass, error) { return c, nil }

func (c deviceClasses) Get(name string) (*resourcev1.DeviceClass, error) {
	i := slices.IndexFunc(c, func(class *resourcev1.DeviceClass) bool { return class.Name == name })
	if i < 0 {
		return nil, apierrors.NewNotFound(resourcev1.Resource("deviceclasses"), name)
	}
	return c[i], nil
}
