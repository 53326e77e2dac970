package changepoint

import (
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

const (
	// outlierDistance is in standard deviations. Normal noise goes that far in under one value of 1,000.
	outlierDistance = 4.5
	// If more than this share of the values stick out, that is how the noise is.
	mostOutliers = 0.2
	// madToDeviation turns the median size of normal noise into its standard deviation.
	madToDeviation = 1.4826
)

// outliers marks the values that stick out from their neighbours, up or down, for fewer than [MinRun] in a row.
func outliers(values []float64, leastNoise float64) []bool {
	if len(values) <= MinRun {
		return make([]bool, len(values))
	}
	steps := differences(values)
	marks, count := spikes(values, outlierDistance*max(spread(steps), leastNoise))
	if count >= MinRun && float64(count) > mostOutliers*float64(len(values)) {
		marks, count = spikes(values, outlierDistance*max(stats.StdDev(steps)/math.Sqrt2, leastNoise))
	}
	if count > len(values)/2 {
		clear(marks)
	}
	return marks
}

// spikes compares each value with the opening and the closing of the series, which
// cut off narrow peaks and fill narrow pits, and leave steps and slopes as they are.
func spikes(values []float64, distance float64) (marks []bool, count int) {
	marks = make([]bool, len(values))
	for i, v := range values {
		opening := math.Inf(-1)
		closing := math.Inf(1)
		for from := max(i-MinRun+1, 0); from <= min(i, len(values)-MinRun); from++ {
			window := values[from : from+MinRun]
			opening = max(opening, slices.Min(window))
			closing = min(closing, slices.Max(window))
		}
		marks[i] = v-opening > distance || closing-v > distance
	}
	// A value between a spike and the end of the series looks like a spike in the other direction.
	for _, end := range [][2]int{{0, 1}, {len(values) - 1, -1}} {
		at := end[0]
		inward := end[1]
		var inner []float64
		for i := at + inward*(MinRun-1); i >= 0 && i < len(values) && len(inner) < MinRun; i += inward {
			inner = append(inner, values[i])
		}
		for i := range MinRun - 1 {
			marks[at+i*inward] = marks[at+i*inward] && math.Abs(values[at+i*inward]-median(inner)) > distance/2
		}
	}
	for _, mark := range marks {
		if mark {
			count++
		}
	}
	return marks, count
}

func differences(values []float64) []float64 {
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = values[i+1] - values[i]
	}
	return steps
}

func median(values []float64) float64 { return stats.Quantile(values, 0.5) }

// centered takes a steady slope out of differences.
func centered(steps []float64) []float64 {
	slope := median(steps)
	rest := make([]float64, len(steps))
	for i, step := range steps {
		rest[i] = step - slope
	}
	return rest
}

// spread estimates the noise of values from their differences. A few steps or outliers do not move it.
func spread(steps []float64) float64 {
	sizes := make([]float64, len(steps))
	for i, step := range steps {
		sizes[i] = math.Abs(step)
	}
	return madToDeviation * median(sizes) / math.Sqrt2
}
