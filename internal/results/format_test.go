package results_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
)

// keeps reports whether now has every field of was, as decoded from JSON, with the same value.
func keeps(was, now any) bool {
	switch was := was.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range was {
			if !keeps(value, now[key]) {
				return false
			}
		}
		return true
	case []any:
		now, _ := now.([]any)
		for i, value := range was {
			if i >= len(now) || !keeps(value, now[i]) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(was, now)
}

func assertWhole(t *testing.T, path string, read any) {
	t.Helper()
	var was, now any
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(read)
	if err != nil || json.Unmarshal(stored, &was) != nil || json.Unmarshal(again, &now) != nil || !keeps(was, now) {
		t.Errorf("%s was not read whole (%v):\n%s", path, err, again)
	}
}

// Each folder is as a release wrote it, and must never be edited.
func TestEveryFormatOpensWhole(t *testing.T) {
	for dir, samples := range map[string]int{"testdata/format1": 4, "testdata/format2": 6, "testdata/format3": 4} {
		t.Run(dir, func(t *testing.T) { assertFolderWhole(t, dir, samples) })
	}
}

func assertFolderWhole(t *testing.T, dir string, samples int) {
	result, err := results.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	folder := result.Folders[0]
	if len(result.Warnings) > 0 || folder.Run.Missing() != 0 || len(folder.Run.Finished) != samples {
		t.Fatalf("warnings %v, samples %v", result.Warnings, folder.Run.Finished)
	}
	assertWhole(t, filepath.Join(dir, results.RunFile), folder.Run)
	lines := map[[2]string]float64{}
	for _, series := range result.Series {
		lines[[2]string{string(series.Name), series.Unit}] = series.Values[0]
	}
	for _, ref := range folder.Run.Finished {
		sample, err := folder.Sample(ref)
		if err != nil {
			t.Fatal(err)
		}
		assertWhole(t, filepath.Join(dir, ref.File), sample)
		for _, v := range sample.Values {
			if got, ok := lines[[2]string{ref.Comparison + "/arm=" + ref.Arm, v.Unit}]; !ok || math.Abs(got-v.Value) > 0.001 {
				t.Errorf("%s has %g %s, and bench.txt %g", ref.File, v.Value, v.Unit, got)
			}
		}
	}
}
