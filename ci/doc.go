// Package ci is schedbench's regression gate. It imports nothing of Kubernetes.
//
// [Judge] compares two results under a [Policy] and returns a [Verdict], which
// [Verdict.Write] prints. [Gate.Run] is the whole of `schedbench gate`: it opens
// or measures the two sides, and then judges them.
package ci
