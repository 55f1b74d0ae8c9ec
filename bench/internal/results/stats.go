package results

import (
	"maps"
	"math"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Difference is a mean of paired differences in score, with its 95% confidence interval.
type Difference struct {
	Points      float64 `json:"points"`
	Low         float64 `json:"low"`
	High        float64 `json:"high"`
	WithinNoise bool    `json:"within_noise"` // luck could explain it, as when the interval holds zero
}

// Scores returns each task's mean score over its repeats.
func Scores(trials []Trial, pick Pick) map[string]float64 {
	repeats := map[string][]float64{}
	for _, trial := range trials {
		repeats[trial.Task] = append(repeats[trial.Task], pick(trial).Score)
	}
	scores := make(map[string]float64, len(repeats))
	for id, values := range repeats {
		scores[id] = Mean(values)
	}
	return scores
}

// Compare gives Student's paired interval over the tasks that both sides have. The task is the unit, because repeats at
// a low temperature are near copies, and counting them would narrow the interval for no new evidence.
func Compare(before, after map[string]float64) Difference {
	var changes []float64
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if score, both := after[id]; both {
			changes = append(changes, score-before[id])
		}
	}
	d := Difference{Points: Mean(changes), Low: -task.FullScore, High: task.FullScore}
	n := float64(len(changes))
	if n > 1 {
		var squares float64
		for _, change := range changes {
			squares += (change - d.Points) * (change - d.Points)
		}
		margin := student(len(changes)-1) * math.Sqrt(squares/(n-1)/n)
		d.Low, d.High = Round(max(d.Low, d.Points-margin)), Round(min(d.High, d.Points+margin))
	}
	d.WithinNoise = d.Low <= 0 && d.High >= 0
	return d
}

// student is the 97.5th percentile of Student's t: from the table, then by Fisher's expansion.
func student(freedom int) float64 {
	table := []float64{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228}
	if freedom <= len(table) {
		return table[freedom-1]
	}
	n := float64(freedom)
	return 1.95996 + 2.37227/n + 2.8225/(n*n) + 2.5558/(n*n*n)
}

// Mean is zero for no values.
func Mean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return Round(sum / float64(max(len(values), 1)))
}

// Quantile is the value at the nearest rank, or zero for no values.
func Quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[max(int(math.Ceil(q*float64(len(values))))-1, 0)]
}

// Round keeps six decimals, so that stored figures do not depend on the order of a sum. It never gives minus zero.
func Round(value float64) float64 { return math.Round(value*1e6)/1e6 + 0 }
