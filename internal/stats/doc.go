// Package stats has every statistic that schedbench computes. It knows nothing of benchmarks.
//
// An [Estimate] summarises some rounds: by their [Median], by their [Stopping.Mean], or, for two
// arms, by the [Stopping.RatioOfMeans]. Two samples are told apart by their means, with
// [MeanDifference], or by their ranks, with [Paired] and [Unpaired]. [Holm] corrects p-values for their number.
package stats
