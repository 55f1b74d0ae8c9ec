// Command otlp-receiver runs the OpenTelemetry Collector's own OTLP receiver on an address, and prints each batch of spans
// as a line of JSON. A second address answers 200 once it is ready. It is a module of its own, so that toolhoist does not
// depend on the Collector.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: otlp-receiver ADDRESS READY_ADDRESS")
	}
	if err := receive(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func receive(address, readyAddress string) error {
	ctx := context.Background()
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	if err := confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": address}).Unmarshal(config); err != nil {
		return err
	}
	printer, err := consumer.NewTraces(printSpans)
	if err != nil {
		return err
	}
	receiver, err := factory.CreateTraces(ctx, receivertest.NewNopSettings(factory.Type()), config, printer)
	if err != nil {
		return err
	}
	if err := receiver.Start(ctx, componenttest.NewNopHost()); err != nil {
		return err
	}
	return http.ListenAndServe(readyAddress, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
}

func printSpans(_ context.Context, batch ptrace.Traces) error {
	line, err := new(ptrace.JSONMarshaler).MarshalTraces(batch)
	if err == nil {
		_, err = fmt.Printf("%s\n", line)
	}
	return err
}
