package human

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/stats"
)

func TestWriting(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Nanoseconds.Format(12345), "12.3 µs"},
		{Nanoseconds.Format(999.6), "1.00 µs"},
		{Nanoseconds.Format(9996), "10.0 µs"},
		{Nanoseconds.Signed(-2600), "−2.60 µs"},
		{Nanoseconds.Tick(2e6), "2 ms"},
		{Bytes.Format(64), "64 B"},
		{Bytes.Format(2.8e6), "2.80 MB"},
		{Count.Format(2014), "2,014"},
		{Count.Format(0.25), "0.250"},
		{Fraction.Signed(0.125), "+12.5%"},
		{Fraction.Tick(0.3), "30%"},
		{Nanoseconds.Interval(stats.Estimate{Lo: 980, Hi: 1020}), "980 ns–1.02 µs"},
		{Ratio.Estimate(stats.Estimate{Center: 1.27, Lo: 1.25, Hi: 1.3}), "1.27× (1.25–1.30)"},
		{Ratio.Estimate(stats.Estimate{Center: 1.01, Lo: 1.002, Hi: 1.02}), "1.010× (1.002–1.020)"},
		{Ratio.Estimate(stats.Estimate{Center: 250, Lo: math.Inf(-1), Hi: math.Inf(1)}), "250×"},
		{Ratio.Estimate(stats.Estimate{Center: 1.01, Lo: 1.0002, Hi: 1.02}), "1.0100× (1.0002–1.0200)"},
		{Bytes.BoundsOfDifference(stats.Estimate{Center: 37.5e6, Lo: 35.8e6, Hi: 40.5e6}), "35.8 to 40.5"},
		{Bytes.BoundsOfDifference(stats.Estimate{Center: 300e3, Lo: -1.2e6, Hi: 1.8e6}), "−1.20 to +1.80 MB"},
		{Fraction.Difference(stats.Estimate{Center: 0.15, Lo: 0.12, Hi: 0.18}), "+15.0% (+12.0 to +18.0%)"},
		{Bytes.Format(-0.005), "0 B"},
		{Bytes.Signed(0.005), "0 B"},
		{Bytes.Format(0.46), "0.5 B"},
		{Nanoseconds.List([]float64{980, 990, 1020}), "980; 990 ns; 1.02 µs"},
		{Change(0.041), "+4.1%"},
		{Change(math.Inf(1)), "from 0"},
		{P(0.0004), "<0.001"},
		{Exact(1000400, "ns/op"), "1000400 ns/op"},
		{List([]string{"a", "b", "c", "d", "e"}), "a; b; c; and 2 more"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestWrap(t *testing.T) {
	got := Wrap("ab cd/efghijklmn", func(line string) bool { return len(line) <= 6 })
	if want := []string{"ab", "cd/", "efghij", "klmn"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRoughFiguresDoNotFlatter(t *testing.T) {
	got := []string{Share(0), Share(0.001), Share(0.4), Share(0.999), Share(1), Duration(40 * time.Second), Duration(121 * time.Second), Duration(130 * time.Minute)}
	if want := []string{"0%", "under 1%", "40%", "over 99%", "100%", "40 s", "3 min", "3 h"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
