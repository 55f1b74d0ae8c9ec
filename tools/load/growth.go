package main

import (
	"context"
	"errors"
	"fmt"
)

const (
	factor = 10
	// maxGrowth leaves room for noise, and for caches that the larger load no longer fits in. Quadratic work would be 100.
	maxGrowth = 1.3 * factor
)

// A dimension is something of which a load may have more. measure gives the CPU time in ms, and the memory in MiB that the
// load adds to an idle process.
type dimension struct {
	name    string
	usual   int
	measure func(ctx context.Context, t target, size int) (cpu, memory float64, err error)
}

var dimensions = []dimension{
	{"open streams", 400, func(ctx context.Context, t target, streams int) (float64, float64, error) {
		idle, before := t.residentMiB(), t.cpu()
		resident, err := residentWith(ctx, t, streams)
		return micros(t.cpu()-before) / 1000, resident - idle, err
	}},
	{"bytes of history", 1_000_000, func(ctx context.Context, t target, size int) (float64, float64, error) {
		return turnsWithACall(ctx, t, conversation(6, size))
	}},
	{"tools", 100, func(ctx context.Context, t target, tools int) (float64, float64, error) {
		return turnsWithACall(ctx, t, conversation(tools, 0))
	}},
}

// turnsWithACall has each request answered with a call, since some of the work waits until one appears.
func turnsWithACall(ctx context.Context, t target, request string) (cpu, memory float64, err error) {
	idle, before := t.residentMiB(), t.cpu()
	for range 20 {
		if err := fetch(ctx, t, newPlan(len(oneCall), &plan{script: oneCall, request: request}), nil); err != nil {
			return 0, 0, err
		}
	}
	return micros(t.cpu()-before) / 1000, t.peakMiB() - idle, nil
}

// compareSizes measures each dimension on a fresh process at both sizes, and fails if a cost outgrows its load.
func compareSizes(rounds int, proxy contender) error {
	fmt.Println("| load | CPU, ms | at ten times | memory, MiB | at ten times |\n|---|--:|--:|--:|--:|")
	var faults []error
	for _, d := range dimensions {
		var cpu, memory [2][]float64
		for range rounds {
			for i, size := range []int{d.usual, factor * d.usual} {
				err := proxy.run(func(t target) error {
					ctx, cancel := context.WithTimeout(context.Background(), scenarioLimit)
					defer cancel()
					took, held, err := d.measure(ctx, t, size)
					cpu[i], memory[i] = append(cpu[i], took), append(memory[i], held)
					return err
				})
				if err != nil {
					return fmt.Errorf("%d %s: %w", size, d.name, err)
				}
			}
		}
		fmt.Printf("| %d %s | %s | %s | %s | %s |\n", d.usual, d.name,
			cell(cpu[0], nil, rounds, false), cell(cpu[1], cpu[0], rounds, true),
			cell(memory[0], nil, rounds, false), cell(memory[1], memory[0], rounds, true))
		if growth := max(medianRatio(cpu[1], cpu[0]), medianRatio(memory[1], memory[0])); growth > maxGrowth {
			faults = append(faults, fmt.Errorf("ten times the %s cost %.1f times as much", d.name, growth))
		}
	}
	return errors.Join(faults...)
}
