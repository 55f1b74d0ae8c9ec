package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A scenario gives one figure for each of its rows.
type scenario struct {
	rows    []string
	measure func(context.Context, target) ([]float64, error)
}

// The first needs a process that has just started.
var scenarios = []scenario{
	{[]string{"Memory with 2,000 open streams, MiB"}, openStreams(2000)},
	{[]string{"CPU per event, 200 streams, µs", "Median token delay, 200 streams, µs"}, paced(200, prose)},
	{[]string{"CPU per event, 20 streams, µs", "Median token delay, 20 streams, µs"}, paced(20, prose)},
	{[]string{"CPU per event, 200 streams of calls, µs"}, paced(200, oneCall)},
	shortRequest, longRequest, hugeRequest,
	{[]string{missed}, hangUps},
}

var (
	shortRequest = scenario{[]string{"Time to first token, 2 KB and 6 tools, µs"}, firstToken(ordinary)}
	longRequest  = scenario{[]string{"Time to first token, 100 KB and 100 tools, µs"}, firstToken(conversation(100, 100_000))}
	hugeRequest  = scenario{[]string{"Time to first token, 1 MB and 100 tools, µs"}, firstToken(conversation(100, 1_000_000))}
)

const tokenGap = 20 * time.Millisecond

func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) == 0 {
		return middle
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// openStreams holds streams open and silent after twenty tokens each.
func openStreams(streams int) func(context.Context, target) ([]float64, error) {
	return func(ctx context.Context, t target) ([]float64, error) {
		resident, err := residentWith(ctx, t, streams)
		return []float64{resident}, err
	}
}

func residentWith(ctx context.Context, t target, streams int) (mib float64, err error) {
	const tokens = 20
	release, opening := make(chan struct{}), make(chan struct{}, 64) // the latter spares the proxy's accept queue
	errs := make([]error, streams)
	var running, started sync.WaitGroup
	for s := range streams {
		opening <- struct{}{}
		started.Add(1)
		running.Go(func() {
			settle := sync.OnceFunc(func() { <-opening; started.Done() })
			defer settle()
			errs[s] = fetch(ctx, t, newPlan(tokens, &plan{hold: release}), func(i int, _ time.Duration) {
				if i == tokens/2 {
					settle()
				}
			})
		})
	}
	started.Wait()
	time.Sleep(time.Second)
	resident := t.residentMiB()
	close(release)
	running.Wait()
	return resident, firstOf(errs)
}

// paced spreads its streams evenly within a token's interval, and measures while all of them are flowing.
func paced(streams int, script []string) func(context.Context, target) ([]float64, error) {
	const ramp, length = 500 * time.Millisecond, 3 * time.Second
	tokens := (int(length/tokenGap)/len(script) + 1) * len(script)
	return func(ctx context.Context, t target) ([]float64, error) {
		from, to := now()+2*ramp, now()+length
		delays, errs := make([][]time.Duration, streams), make([]error, streams)
		var running sync.WaitGroup
		for s := range streams {
			running.Go(func() {
				k, n := time.Duration(s), time.Duration(streams)
				time.Sleep((ramp * k / n).Truncate(tokenGap) + tokenGap*k/n)
				p := newPlan(tokens, &plan{script: script, gap: tokenGap})
				errs[s] = fetch(ctx, t, p, func(i int, at time.Duration) {
					written := time.Duration(p.sentAt[i].Load())
					if from <= written && written < to {
						delays[s] = append(delays[s], at-written)
					}
				})
			})
		}
		time.Sleep(from - now())
		cpu, events := t.cpu(), sent.Load()
		time.Sleep(to - now())
		cpu, events = t.cpu()-cpu, sent.Load()-events
		running.Wait()
		// A proxy that falls seconds behind has not done the work for these events, and its figures would flatter it.
		delay := median(slices.Concat(delays...))
		if now() > to+length || delay > 10*tokenGap {
			return nil, errOverloaded
		}
		return []float64{micros(cpu) / float64(events), micros(delay)}, firstOf(errs)
	}
}

// firstToken makes one-token requests, one at a time, on a warm connection.
func firstToken(request string) func(context.Context, target) ([]float64, error) {
	return func(ctx context.Context, t target) ([]float64, error) {
		var times []time.Duration
		for end := now() + 2*time.Second; len(times) < 2000 && now() < end; {
			p := newPlan(1, &plan{request: request})
			if err := fetch(ctx, t, p, func(_ int, at time.Duration) { times = append(times, at-p.asked) }); err != nil {
				return nil, err
			}
		}
		return []float64{micros(median(times))}, nil
	}
}

// hangUps counts how often the backend has not seen a client's hang-up a second later, in each phase of a request.
func hangUps(ctx context.Context, t target) ([]float64, error) {
	missed := 0.0
	for range 3 {
		for _, p := range []*plan{
			newPlan(500, &plan{gap: tokenGap}),
			newPlan(5, &plan{hold: make(chan struct{})}),
			newPlan(0, &plan{mute: true}),
			newPlan(0, &plan{mute: true, unstreamed: true}),
		} {
			request, hangUp := context.WithCancel(ctx)
			ended := make(chan error, 1)
			go func() { ended <- fetch(request, t, p, nil) }()
			select {
			case <-p.arrived:
				time.Sleep(3 * tokenGap)
				hangUp()
			case err := <-ended:
				hangUp()
				return nil, fmt.Errorf("the reply ended before the hang-up: %w", err)
			}
			select {
			case <-p.closed:
			case <-time.After(time.Second):
				missed++
			}
		}
	}
	return []float64{missed}, nil
}
