package toolsource

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolhoist/toolhoist/internal/toollist"
)

const roleVariable = "TEST_MCP_SERVER"

// TestMain makes the test binary an MCP server on stdio when it is started as one.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "works":
		_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
	case "crashes":
		fmt.Fprintln(os.Stderr, "no robot is connected")
	case "hangs":
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

const parameters = `{"properties":{"y":{"type":"number"},"x":{"type":"number"},"a":{}},"required":["y","x"],"type":"object"}`

// newServer has five tools on three pages.
func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "rover", Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	for i := range 5 {
		server.AddTool(&mcp.Tool{
			Name: fmt.Sprint("t", i), Description: "Go.", InputSchema: json.RawMessage(parameters),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: i == 4},
		}, nil)
	}
	return server
}

func command(role string) []string {
	return []string{fmt.Sprintf("%s=%s '%s' 'a b'", roleVariable, role, os.Args[0])}
}

func names(list toollist.List) (all string) {
	for _, t := range list.Tools {
		all += t.Name + " "
	}
	return strings.TrimSpace(all)
}

func TestEveryPageOfAServerIsListed(t *testing.T) {
	get := func(*http.Request) *mcp.Server { return newServer() }
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(get, nil))
	routes.Handle("/json", mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{JSONResponse: true, Stateless: true}))
	routes.Handle("/sse", mcp.NewSSEHandler(get, nil))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	defer web.Close()
	for _, o := range []Options{
		{MCPCommand: command("works")},
		{MCP: []string{web.URL + "/mcp"}, MCPKey: "open-sesame"},
		{MCP: []string{strings.TrimPrefix(web.URL, "http://") + "/json"}, MCPKey: "open-sesame"},
		{MCP: []string{web.URL + "/sse"}, MCPKey: "open-sesame"},
	} {
		list, _, err := Sources{Options: o}.Load(t.Context())
		if err != nil || names(list) != "t0 t1 t2 t3 t4" {
			t.Fatalf("%+v: got %s, %v", o, names(list), err)
		}
		if last := list.Tools[4]; string(last.Parameters) != parameters || !last.ReadOnly || list.Tools[0].ReadOnly {
			t.Errorf("%+v: got %+v with %s", o, last, last.Parameters)
		}
	}
	_, _, err := Sources{Options: Options{MCP: []string{web.URL + "/mcp?token=hunter2"}}}.Load(t.Context())
	if err == nil || !strings.Contains(err.Error(), "Unauthorized") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("without the key: %v", err)
	}
}

func TestPagesThatNeverEnd(t *testing.T) {
	server := newServer()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, r mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				return &mcp.ListToolsResult{Tools: []*mcp.Tool{}, NextCursor: "again"}, nil
			}
			return next(ctx, method, r)
		}
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer web.Close()
	_, _, err := Sources{Options: Options{MCP: []string{web.URL}}}.Load(t.Context())
	if err == nil || !strings.Contains(err.Error(), "circle") {
		t.Errorf("got %v", err)
	}
}

func TestSourcesAreJoined(t *testing.T) {
	const wait = "../../fixtures/ros/rover_msgs/action/Wait.action"
	texts := map[string][]byte{"a": []byte(`[{"name":"stop"},{"type":"web_search"}]`), "b": []byte(`[{"name":"wait"}]`)}
	list, notes, err := Sources{Paths: []string{wait, "a", wait}, Texts: texts}.Load(t.Context())
	if err != nil || names(list) != "wait stop" || len(notes) != 1 {
		t.Errorf("got %s with %q, %v", names(list), notes, err)
	}
	for want, s := range map[string]Sources{
		"Wait.action and differently in b":    {Paths: []string{wait, "b"}, Texts: texts},
		"no goal or request has the field zz": {Paths: []string{wait}, Options: Options{ROSOptional: []string{"sec", "zz"}}},
		"no robot is connected":               {Options: Options{MCPCommand: command("crashes")}},
		"after 50ms, which is --mcp-timeout":  {Options: Options{MCPCommand: command("hangs"), MCPTimeout: 50 * time.Millisecond}},
		"write sh -c":                         {Options: Options{MCPCommand: []string{"cd robot && ./server"}}},
		"use --mcp-command":                   {Options: Options{MCP: []string{"python server.py"}}},
		"--mcp-key goes with one --mcp":       {Options: Options{MCP: []string{"%", "%"}, MCPKey: "k"}},
	} {
		if _, _, err := s.Load(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
