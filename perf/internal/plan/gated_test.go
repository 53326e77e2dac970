package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/arm"
)

func TestAGatedProgramMeasuresItsOwnPlugins(t *testing.T) {
	natives := []arm.Native{{Name: "NoSpot"}, {Name: "FastImages", Twin: "ImageLocality"}}
	for args, want := range map[string]string{
		"--tier cycle":                  "[NoSpot ImageLocality] [native FastImages]",
		"--plugin Guest --arm base":     "[Guest] [base]",
		"--plugin NoSpot":               "[NoSpot] [native]",
		"--plugin FastImages":           "[ImageLocality] [native FastImages]",
		"--plugin ImageLocality+NoSpot": "[ImageLocality+NoSpot] [native]",
	} {
		if o, err := GatedRequest(natives, strings.Fields(args)); err != nil || fmt.Sprint(o.Plugins, o.Arms) != want {
			t.Errorf("%s: got %v %v, error %v; want %s", args, o.Plugins, o.Arms, err, want)
		}
	}
	if _, err := GatedRequest(nil, nil); err == nil {
		t.Error("a program without plugins is gated")
	}
}
