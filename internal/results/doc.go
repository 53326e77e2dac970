// Package results is schedbench's result format, and the only reader of it. It imports nothing of Kubernetes.
//
// [Open] reads result folders or plain Go benchmark files into a [Result]. Each of its [Series] is one
// row: a [Benchmark], whose name is taken apart here and nowhere else, in one [Metric], with a value for each
// round. [Result.Groups] puts the arms of a benchmark side by side. [Summarize] and [Overhead] give the one
// [Figure] of a row that the reports, the gate and the history all use.
//
// A result folder also has a [Run], which says what was planned and what
// happened, and a [Sample] for each measurement, with the detail that does not
// fit a benchmark line.
package results
