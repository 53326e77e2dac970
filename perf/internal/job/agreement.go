package job

// Agreement is what a verification compared and found equal.
type Agreement struct {
	// Answers is how many were compared.
	Answers int
	// Exercised is set if the reference ever rejected or held up a pod, nominated
	// a node, scored two nodes differently, or put two pods in order. If not, the agreement shows nothing.
	Exercised bool
	// Unvaried says what the reference read that was always the same, and how to supply it. Each
	// sentence lacks its subject, the reference. An arm that ignores those things agrees too.
	Unvaried []string
	// Tally is what the reference answered, by point and then the commonest first.
	Tally []AnswerCount
	// DistinctScores is how many different scores it gave.
	DistinctScores int
	// Gaps say what was left out or let pass, and Notes what was seen of the reference.
	Gaps, Notes []string
	// Unfinished is set if the time ran out before every pod was asked about.
	Unfinished bool
}

// AnswerCount is how often the reference gave one answer at one extension point. A status
// with several reasons counts once for each. Errors count under the point Attempt.
type AnswerCount struct {
	Point, Status, Reason string
	Count                 int
}
