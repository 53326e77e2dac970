package sdk

// ScaleScores is the usual NormalizeScore: the highest score becomes [MaxScore], and the others
// keep their share of it. With reverse, the highest becomes 0 and a score of 0 becomes MaxScore.
func ScaleScores(scores []NodeScore, reverse bool) {
	highest := int64(1) // Where all are 0, any divisor will do.
	for i := range scores {
		highest = max(highest, scores[i].Score)
	}
	for i := range scores {
		score := MaxScore * scores[i].Score / highest
		if reverse {
			score = MaxScore - score
		}
		scores[i].Score = score
	}
}
