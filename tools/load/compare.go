package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

const scenarioLimit = 45 * time.Second

var errOverloaded = errors.New("it cannot keep up with the load")

// figures holds one contender's result for each row, by round. A scenario that it could not finish has none.
type figures map[string][]float64

// compare measures each contender in turn, round after round, and prints medians with their ratios to the first.
func compare(rounds int, scenarios []scenario, contenders ...contender) ([]figures, error) {
	results := make([]figures, len(contenders))
	for round := range rounds {
		for i, c := range contenders {
			fmt.Fprintf(os.Stderr, "round %d: %s\n", round+1, c.name)
			if round == 0 {
				results[i] = figures{}
			}
			if err := results[i].measure(c, scenarios, round); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	header := "| |"
	for _, c := range contenders {
		header += " " + c.name + " |"
	}
	fmt.Println(header + "\n|---|" + strings.Repeat("--:|", len(contenders)))
	for _, s := range scenarios {
		for _, row := range s.rows {
			line := "| " + row + " |"
			for i := range contenders {
				line += " " + cell(results[i][row], results[0][row], rounds, i > 0) + " |"
			}
			fmt.Println(line)
		}
	}
	return results, nil
}

// measure runs the scenarios on one process, and on a new one after a scenario that it could not cope with.
func (f figures) measure(c contender, scenarios []scenario, round int) error {
	for pending := scenarios; len(pending) > 0; {
		err := c.run(func(t target) error {
			for len(pending) > 0 {
				s := pending[0]
				pending = pending[1:]
				if len(f[s.rows[0]]) < round {
					continue // it failed in an earlier round
				}
				ctx, cancel := context.WithTimeout(context.Background(), scenarioLimit)
				values, err := s.measure(ctx, t)
				cancel()
				if err != nil {
					return err
				}
				for i, row := range s.rows {
					f[row] = append(f[row], values[i])
				}
			}
			return nil
		})
		overloaded := errors.Is(err, errOverloaded) || errors.Is(err, context.DeadlineExceeded)
		if err != nil && !overloaded {
			return err
		}
	}
	return nil
}

func cell(values, baseline []float64, rounds int, withRatio bool) string {
	if len(values) < rounds {
		return "overloaded"
	}
	middle := median(values)
	text := fmt.Sprintf("%.0f", middle)
	needsDecimal := middle > 0 && middle < 100 && middle != float64(int(middle)) // 51.2, but 225 and 6
	if needsDecimal {
		text = fmt.Sprintf("%.1f", middle)
	}
	if !withRatio || len(baseline) < rounds || median(baseline) == 0 {
		return text
	}
	return fmt.Sprintf("%s (%.2f×)", text, medianRatio(values, baseline))
}

func medianRatio(values, baseline []float64) float64 {
	var ratios []float64
	for round, value := range values {
		ratios = append(ratios, value/baseline[round])
	}
	return median(ratios)
}
