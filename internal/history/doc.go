// Package history keeps a repository's results over its commits, and finds where they changed.
//
// [Store.Add] files the [Figures] of a result under a commit. [Store.Load] puts the
// runs in the order of the commit graph, and [Analyze] finds the changes in each
// [Series]. Package reports shows a [History], and the gate asks it for each row's [Drift].
package history
