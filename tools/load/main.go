// Command load measures toolhoist beside nginx, which relays without reading, on Linux.
//
// It plays both ends on loopback, the backend and the clients, so every delay is read from one clock.
//
//	go run ./tools/load ./toolhoist                  ratios to nginx, in alternating rounds
//	go run ./tools/load -protocols ./toolhoist       the same for each protocol, held to a limit
//	go run ./tools/load -growth ./toolhoist          what ten times the streams, the history and the tools cost
//	go run ./tools/load -soak 10m ./toolhoist        memory over time and all protocols, with a quarter of the streams aborted
//	go run ./tools/load -faults ./toolhoist          a backend that dies, a hundred reloads, and thirty large requests
//	go run ./tools/load -tokenizer URL RECORDING     for how many tokens prose is held
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	var (
		rounds     = flag.Int("rounds", 5, "how often each proxy is measured")
		litellm    = flag.String("litellm", "", "LiteLLM's `program`, to measure it too")
		byProtocol = flag.Bool("protocols", false, "compare each client protocol with nginx")
		growth     = flag.Bool("growth", false, "compare loads of the usual size with ten times that")
		soakFor    = flag.Duration("soak", 0, "run the soak for this long")
		faults     = flag.Bool("faults", false, "kill a backend and reload under load, and send large requests")
		tokenizer  = flag.String("tokenizer", "", "a llama-server's `URL`, to cut recorded replies into its tokens")
	)
	flag.Parse()
	var err error
	switch {
	case flag.NArg() != 1 || *rounds < 1:
		err = errors.New("give the toolhoist binary, or with -tokenizer a file from serve --record; see -help")
	case *tokenizer != "":
		err = measureHolding(flag.Arg(0), *tokenizer)
	case *soakFor > 0:
		// The store is small, so that it is full within the first minute and any later growth is a leak.
		err = soak(toolhoist(flag.Arg(0), "--inspect", "--store-mb", "8"), *soakFor)
	case *faults:
		err = underFaults(flag.Arg(0))
	case *growth:
		err = compareSizes(*rounds, toolhoist(flag.Arg(0)))
	case *byProtocol:
		err = compareProtocols(*rounds, toolhoist(flag.Arg(0)))
	case *litellm != "":
		_, err = compare(*rounds, scenarios, nginx(), toolhoist(flag.Arg(0)), liteLLM(*litellm))
	default:
		_, err = compare(*rounds, scenarios, nginx(), toolhoist(flag.Arg(0)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}
