// Package results is schedbench's result format and the comparisons of its
// samples. It imports nothing of Kubernetes.
//
// [Open] reads result folders or plain Go benchmark files into a [Result]. Its
// [Series] hold one value for each round. [Result.Groups] puts the arms of a
// benchmark side by side, and [Series.Estimate] and [Compare] summarise them.
//
// A result folder also has a [Run], which says what was planned and what
// happened, and a [Sample] for each measurement, with the detail that does not
// fit a benchmark line.
package results
