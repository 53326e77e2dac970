package sdk_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/guests/sdk"
)

func newItem(namespace, name, color string) *sdk.Item {
	return sdk.NewItem(sdk.ValueOf(map[string]any{
		"metadata": map[string]any{"namespace": namespace, "name": name, "labels": map[string]any{"color": color}},
		"spec":     map[string]any{"size": 3, "parts": []any{map[string]any{"share": 0.5}, map[string]any{}}},
	}))
}

func TestAStoreAndAnIndexOfItsChangesAgreeWithAMap(t *testing.T) {
	type key struct{ namespace, name string }
	var store sdk.Store
	want, index := map[key]*sdk.Item{}, map[key]*sdk.Item{}
	store.OnChange(func(before, after *sdk.Item) {
		if before != nil {
			delete(index, key{before.Namespace, before.Name})
		}
		if after != nil {
			index[key{after.Namespace, after.Name}] = after
		}
	})
	red := &sdk.Selector{Requirements: []sdk.Requirement{sdk.NewRequirement("color", sdk.OpIn, "red")}}
	random := rand.New(rand.NewPCG(1, 1))
	for step := range 2000 {
		k := key{fmt.Sprint("space-", random.IntN(3)), fmt.Sprint(random.IntN(5))}
		if random.IntN(2) == 0 {
			want[k] = newItem(k.namespace, k.name, []string{"red", "blue"}[random.IntN(2)])
			store.Put(want[k])
		} else {
			delete(want, k)
			store.Delete(k.namespace, k.name)
		}
		if !maps.Equal(index, want) || len(store.All("")) != len(want) {
			t.Fatalf("step %d: the store has %d items and its index %d, want %d", step, len(store.All("")), len(index), len(want))
		}
		for each, item := range want {
			listed := slices.Contains(store.List(k.namespace, red), item)
			if store.Get(each.namespace, each.name) != item || listed != (each.namespace == k.namespace && red.Matches(item.LabelSet())) {
				t.Fatalf("step %d: %v is lost or wrongly listed", step, each)
			}
		}
	}
}

func TestPathsAndJSONReadATestsObject(t *testing.T) {
	item := newItem("a", "b", "red")
	shares := sdk.NewPath(sdk.Value.Items, "spec", "parts", "share").Of(item.Object)
	if len(shares) != 2 || shares[0].Float() != 0.5 || !shares[1].IsNull() {
		t.Errorf("the shares are %v", shares)
	}
	type widget struct{ Spec struct{ Size int } }
	decoded, err := sdk.NewJSONField[widget](json.Unmarshal).Of(item.Object)
	if err != nil || decoded.Spec.Size != 3 {
		t.Errorf("got %v, %v", decoded, err)
	}

	pod := sdk.NewPod(sdk.PodData{}, nil)
	pod.SetContent(sdk.ValueOf(map[string]any{"status": map[string]any{"phase": "Running"}}))
	if pod.Phase() != "Running" || pod.Volumes() != nil {
		t.Errorf("the pod has the phase %q and the volumes %v", pod.Phase(), pod.Volumes())
	}
}
