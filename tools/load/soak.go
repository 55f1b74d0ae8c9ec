package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// soak keeps 200 streams of prose and calls going over all protocols, aborts every fourth, and prints the proxy's
// footprint as it goes. The inspector is open meanwhile.
func soak(c contender, length time.Duration) error {
	const streams, samples = 200, 10
	return c.run(func(t target) error {
		end := now() + length
		var (
			running            sync.WaitGroup
			completed, aborted atomic.Int64
		)
		errs := make([]error, streams+1)
		running.Go(func() { errs[streams] = watchInspector(t, end) })
		for s := range streams {
			running.Go(func() {
				t := t
				t.protocol = protocols[s%len(protocols)]
				for turn := s; now() < end && errs[s] == nil; turn++ {
					script := [][]string{prose, prose, oneCall}[turn%3]
					limit, counter := time.Minute, &completed
					if turn%4 == 0 {
						limit, counter = time.Duration(1+turn%37)*tokenGap, &aborted
					}
					ctx, cancel := context.WithTimeout(context.Background(), limit)
					err := fetch(ctx, t, newPlan(3*len(script), &plan{script: script, gap: tokenGap}), nil)
					cancel()
					if counter == &completed {
						errs[s] = err
					}
					counter.Add(1)
				}
			})
		}
		fmt.Println("| time | completed | aborted | memory, MiB | descriptors |\n|--:|--:|--:|--:|--:|")
		for sample := range time.Duration(samples) {
			time.Sleep(end - length*(samples-1-sample)/samples - now())
			fmt.Printf("| %v | %d | %d | %.1f | %d |\n",
				length*(sample+1)/samples, completed.Load(), aborted.Load(), t.residentMiB(), t.descriptors())
		}
		running.Wait()
		return firstOf(errs)
	})
}

// watchInspector asks what the page does: each second the list, and the newest request in it.
func watchInspector(t target, end time.Duration) error {
	for ; now() < end; time.Sleep(time.Second) {
		list, err := get(t.origin + "/inspect/requests?brief=1")
		if newest := gjson.GetBytes(list, "requests.0.number"); err == nil && newest.Exists() {
			_, err = get(t.origin + "/inspect/requests/" + newest.Raw)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
