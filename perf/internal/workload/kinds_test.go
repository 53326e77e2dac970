package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

const kinds = "testdata/kinds/config.yaml:"

func ofType[T apiobjects.Object](objects []apiobjects.Object) (picked []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			picked = append(picked, typed)
		}
	}
	return picked
}

func TestObjectsOfOtherKindsAreAsTheAPIServerWouldStoreThem(t *testing.T) {
	if needs := load(t, kinds+"Static", apiobjects.Size{}).Needs(); needs != (apiobjects.Needs{}) {
		t.Errorf("objects that never change need %+v", needs)
	}
	objects := objectsOf(t, kinds+"Static", apiobjects.Size{})
	service := ofType[*v1.Service](objects.Others)[0]
	if service.Namespace != "shop" || service.UID == "" || service.Spec.Ports[0].Protocol != v1.ProtocolTCP {
		t.Errorf("the service is %v", service)
	}
	team := ofType[*unstructured.Unstructured](objects.Others)[2]
	if spec := fmt.Sprint(team.Object["spec"]); team.GetName() != "team-1" || spec != "map[patience:60 size:3]" {
		t.Errorf("the custom resource is %v", team)
	}
	csiNodes := ofType[*storagev1.CSINode](objects.Others)
	if len(csiNodes) != 3 || *csiNodes[0].Spec.Drivers[0].Allocatable.Count != 4 {
		t.Errorf("the CSINodes are %v", csiNodes)
	}
	if volumes := ofType[*v1.PersistentVolume](objects.Others); len(volumes) != 11 || len(objects.Belongings) != 10 {
		t.Fatalf("%d volumes, of which %d are those of measured pods", len(volumes), len(objects.Belongings))
	}
	pod := objects.Pods[7]
	claim := ofType[*v1.PersistentVolumeClaim](objects.Belongings[pod.UID])[0]
	volume := ofType[*v1.PersistentVolume](objects.Belongings[pod.UID])[0]
	if pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName != claim.Name || claim.Spec.VolumeName != "shop-vol-7" ||
		volume.Spec.ClaimRef.Name != "pvc-7" || volume.Namespace != "" || volume.Spec.CSI.VolumeHandle != volume.Name {
		t.Errorf("these do not fit together:\n%v\n%v\n%v", pod.Spec.Volumes, claim, volume)
	}
}

func TestACustomResourceNeedsItsDefinition(t *testing.T) {
	_, err := load(t, kinds+"Undefined", apiobjects.Size{}).Objects()
	if err == nil || !strings.Contains(err.Error(), "example.com/v1 has no kind Team") {
		t.Errorf("got %v", err)
	}
}

func TestClaimsAreAllocatedDevicesOfTheirOwn(t *testing.T) {
	objects := objectsOf(t, kinds+"Devices", apiobjects.Size{})
	if classes := ofType[*resourcev1.DeviceClass](objects.Others); len(classes) != 1 {
		t.Errorf("%d device classes in the version that the scheduler reads", len(classes))
	}
	devices := map[string]bool{}
	for _, claim := range ofType[*resourcev1.ResourceClaim](objects.Others) {
		result := claim.Status.Allocation.Devices.Results[0]
		devices[result.Pool+"/"+result.Device] = true
	}
	if len(devices) != 2 {
		t.Errorf("two claims have the devices %v", devices)
	}
}

func TestPodsThatPileUpLeaveRoomForTheMeasuredOnes(t *testing.T) {
	// Each node has room for one, and each kept pod is deleted and created once in the loop.
	for nodes, kept := range map[int]int{1: 1, 7: 3, 100: 10} {
		changes := objectsOf(t, kinds+"Crowded", apiobjects.Size{Nodes: nodes}).Churn[0].Changes
		if len(changes) != 2*kept {
			t.Errorf("%d nodes: %d changes, want those of %d pods", nodes, len(changes), kept)
		}
	}
}

func TestAReplayHasTheOperationsInTheirOrder(t *testing.T) {
	replay := objectsOf(t, kinds+"Late/Small", apiobjects.Size{}).Replay
	describe := func(operations []apiobjects.Operation) (lines []string) {
		for _, operation := range operations {
			line := ""
			for _, change := range operation.Changes {
				line += map[bool]string{false: "+", true: "-"}[change.Delete] + change.Object.GetName() + " "
			}
			lines = append(lines, fmt.Sprint(line, len(operation.Awaited)))
		}
		return lines
	}
	if got, want := describe(replay.SetUp), []string{"+early-0 0", "+old +web-0 +web-1 +web-2 3"}; !slices.Equal(got, want) {
		t.Errorf("the set-up is %q, want %q", got, want)
	}
	// The deletions go on in the background, and only the barrier gives them the time.
	want := []string{"+shop +web-0 +web-1 +web-2 +web-3 +web-4 +web-5 0", "+late-0 0", "-web-0 -web-1 -web-2 6"}
	if got := describe(replay.Timed); !slices.Equal(got, want) {
		t.Errorf("the phase is %q, want %q", got, want)
	}
}
