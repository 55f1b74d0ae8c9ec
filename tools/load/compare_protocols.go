package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// maxCPURatio is how much CPU for a token any protocol may take, as a multiple of nginx's for chat completions.
const maxCPURatio = 1.5

const (
	proseCPU = "CPU per token of prose, 200 streams, µs"
	callCPU  = "CPU per token of calls, 200 streams, µs"
	held     = "Tokens of prose held back until the next"
	missed   = "Missed hang-ups, of 12"
)

var protocolScenarios = []scenario{
	{[]string{proseCPU, "Median token delay, 200 streams, µs"}, paced(200, prose)},
	{[]string{callCPU}, paced(200, oneCall)},
	shortRequest, longRequest, hugeRequest,
	{[]string{held}, heldTokens},
	{[]string{missed}, hangUps},
}

// compareProtocols measures toolhoist over each protocol beside nginx, and fails if one is over the limit.
func compareProtocols(rounds int, proxy contender) error {
	contenders := []contender{nginx()}
	for _, p := range protocols {
		contenders = append(contenders, contender{name: p.name, command: proxy.command, protocol: p})
	}
	results, err := compare(rounds, protocolScenarios, contenders...)
	if err != nil {
		return err
	}
	var faults []error
	for i, c := range contenders {
		for _, row := range []string{proseCPU, callCPU} {
			if min(len(results[i][row]), len(results[0][row])) < rounds {
				faults = append(faults, fmt.Errorf("%s: %s: %w", c.name, row, errOverloaded))
			} else if ratio := medianRatio(results[i][row], results[0][row]); ratio > maxCPURatio {
				faults = append(faults, fmt.Errorf("%s: %s: %.2f× is over the limit of %v×", c.name, row, ratio, maxCPURatio))
			}
		}
		for _, row := range []string{held, missed} {
			if len(results[i][row]) < rounds || median(results[i][row]) > 0 {
				faults = append(faults, fmt.Errorf("%s: %s: not 0", c.name, row))
			}
		}
	}
	return errors.Join(faults...)
}

// heldTokens has the backend wait after each token until the client has it, and counts how often it waits in vain.
func heldTokens(ctx context.Context, t target) ([]float64, error) {
	p := newPlan(len(prose), &plan{received: make(chan int, len(prose))})
	err := fetch(ctx, t, p, func(i int, _ time.Duration) { p.received <- i })
	return []float64{float64(p.held.Load())}, err
}

// awaitReceipt waits for less than the interval of heartbeats, which would flush what was held.
func (p *plan) awaitReceipt(token int) {
	for limit := time.After(500 * time.Millisecond); ; {
		select {
		case i := <-p.received:
			if i == token {
				return
			}
		case <-limit:
			p.held.Add(1)
			return
		}
	}
}
