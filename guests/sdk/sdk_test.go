package sdk_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/guests/sdk"
)

func TestBatchKeepsEachNodesStatus(t *testing.T) {
	const nodes = 40
	batch := sdk.NewBatch(make([]*sdk.NodeInfo, nodes)...)
	want := make([]*sdk.Status, nodes)
	for round := range 2 {
		for i := range nodes {
			want[i] = nil
			if (i+round)%3 > 0 {
				want[i] = sdk.NewStatus(sdk.Code(2+i%2), fmt.Sprint(i%(3+20*round)))
			}
			batch.SetStatus(i, want[i])
			batch.SetScore(i, int64(i))
		}
		for i := range nodes {
			if got := batch.Status(i); got.Code() != want[i].Code() || !slices.Equal(got.Reasons(), want[i].Reasons()) || batch.Score(i) != int64(i) {
				t.Errorf("node %d has %v and %d, want %v", i, got, batch.Score(i), want[i])
			}
		}
	}
}

func TestImagesAreFoundAfterTheirNamesAreForgotten(t *testing.T) {
	var images []sdk.Image
	for i := range 20_000 { // More than the SDK remembers.
		images = append(images, sdk.Image{Name: sdk.NewImageName(fmt.Sprint("app:", i)), Size: int64(i)})
	}
	node := sdk.NewNodeInfo(sdk.NodeInfoData{Images: images})
	for i := range len(images) + 100 {
		if image := node.Image(sdk.NewImageName(fmt.Sprint("app:", i))); (image != nil) != (i < len(images)) || image != nil && image.Size != int64(i) {
			t.Fatalf("looking for image %d found %v", i, image)
		}
	}
}

func TestSignStringsWritesJSON(t *testing.T) {
	want := []string{"", `a"b\c`, "line\n\x00", "é"}
	var got []string
	if err := json.Unmarshal(sdk.SignStrings("key", want).JSON, &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

// Usual lists have empty buckets and empty groups, and in the largest a group starts beyond what the index can say.
func TestImagesAreFoundInListsOfAnyLength(t *testing.T) {
	for _, length := range []int{0, 1, 2, 7, 50, 300, 100_000} {
		images := make([]sdk.Image, length)
		for i := range images {
			images[i] = sdk.Image{Name: sdk.NewImageName(fmt.Sprint("list:", length, ".", i)), Size: int64(i)}
		}
		node := sdk.NewNodeInfo(sdk.NodeInfoData{Images: images})
		for i := max(0, length-300); i < length+300; i++ {
			image := node.Image(sdk.NewImageName(fmt.Sprint("list:", length, ".", i)))
			if (image != nil) != (i < length) || image != nil && (image.Size != int64(i) || images[i].Size != int64(i)) {
				t.Fatalf("looking for image %d of %d found %v", i, length, image)
			}
		}
	}
}
