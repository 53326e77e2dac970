// Package testbench writes benchmark files for tests, and has them judged.
package testbench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// WriteFile writes text to a temporary file of that name, and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Lines writes a benchmark line for each value.
func Lines(name, unit string, values ...float64) string {
	var b strings.Builder
	for _, v := range values {
		fmt.Fprintf(&b, "Benchmark%s-2\t100\t%v %s\n", name, v, unit)
	}
	return b.String()
}

// Around returns n values within 1% of center, scattered by the seed.
func Around(center float64, n int, seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, math.Float64bits(center)))
	values := make([]float64, n)
	for i := range values {
		values[i] = center * (0.99 + 0.02*random.Float64())
	}
	return values
}

// Timed writes ten samples of a time.
func Timed(name string, center float64) string { return Lines(name, "ns/op", Around(center, 10, 1)...) }

// Counted writes ten equal samples.
func Counted(name, unit string, count float64) string {
	return Lines(name, unit, slices.Repeat([]float64{count}, 10)...)
}

// TwoArms writes the times of the arms native and wasm.
func TwoArms(name string, native, wasm float64) string {
	return Timed(name+"/arm=native", native) + Timed(name+"/arm=wasm", wasm)
}

// WantIn fails the test unless text has all that is wanted.
func WantIn(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

// Open reads the text of a benchmark file.
func Open(t testing.TB, text string) *results.Result {
	t.Helper()
	r, err := results.Open(WriteFile(t, "bench.txt", text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Policy loads the text of a policy or, for "", what holds without one.
func Policy(t testing.TB, text string) *policy.Policy {
	t.Helper()
	path := ""
	if text != "" {
		path = WriteFile(t, "policy.yaml", text)
	}
	p, err := policy.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Judge gives the verdict on the texts of two benchmark files, under that of a [Policy].
func Judge(t testing.TB, base, head, policyText string) *verdict.Verdict {
	t.Helper()
	v, err := judge.Judge(Open(t, base), Open(t, head), Policy(t, policyText))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// Written returns a verdict in a format.
func Written(t testing.TB, v *verdict.Verdict, f verdict.Format) string {
	t.Helper()
	var b strings.Builder
	if err := v.Write(&b, f); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
