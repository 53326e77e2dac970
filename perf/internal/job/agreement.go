package job

// Agreement is what a verification compared and found equal. perf.Agreement describes the fields.
type Agreement struct {
	Answers        int
	Exercised      bool
	Outcomes       []Outcome
	DistinctScores int
	Gaps, Notes    []string
	// Unfinished is set if the time ran out before every pod was asked about.
	Unfinished bool
}

// Outcome is how often the reference gave one answer at one point.
type Outcome struct {
	Point, Status, Reason string
	Count                 int
}
