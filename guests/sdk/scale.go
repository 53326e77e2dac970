package sdk

// ScaleScores is the usual NormalizeScore: the highest score becomes [MaxScore], and the others
// keep their share of it. With reverse, the highest becomes 0 and a score of 0 becomes MaxScore.
// If no score is above 0, they stay as they are or, with reverse, all become MaxScore.
func ScaleScores(scores []NodeScore, reverse bool) {
	var highest int64
	for i := range scores {
		highest = max(highest, scores[i].Score)
	}
	if highest == 0 {
		if reverse {
			for i := range scores {
				scores[i].Score = MaxScore
			}
		}
		return
	}
	for i := range scores {
		score := MaxScore * scores[i].Score / highest
		if reverse {
			score = MaxScore - score
		}
		scores[i].Score = score
	}
}
