// Package ci is schedbench's regression gate. It imports nothing of Kubernetes.
//
// [Judge] compares two results under a [Policy] and returns a [Verdict], which
// [Verdict.Write] prints. [Gate.Run] is the whole of `schedbench gate`: it opens
// or measures the two sides, and then judges them. The command and package reports call them.
// [Bisect.Run] is the whole of `schedbench bisect`.
//
// schedule.go chooses what to measure and retake.go what to measure again. kind.go
// says how each kind of row is judged, and unseen.go what a verdict is silent about.
// builds.go builds the two sides from a repository, and drift.go holds rows against a history.
package ci
