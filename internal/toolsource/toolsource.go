// Package toolsource gathers an agent's tools from where they are defined: ROS 2 interfaces, lists and MCP servers.
package toolsource

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/ros"
	"github.com/toolhoist/toolhoist/internal/toollist"
	"github.com/toolhoist/toolhoist/internal/userfile"
)

// Options are the flags that toolhoist tools and bench --init share.
type Options struct {
	ROSPath     []string `name:"ros-path" sep:"none" type:"existingdir" placeholder:"DIR" help:"A folder of ROS 2 packages, searched for types before AMENT_PREFIX_PATH; repeat for more."`
	ROSOptional []string `name:"ros-optional" placeholder:"FIELD" help:"Further fields that a call may leave out, such as z or back_up.speed, with commas between."`

	MCP        []string      `name:"mcp" sep:"none" placeholder:"URL" help:"An MCP server to ask for its tools; repeat for more."`
	MCPKey     string        `name:"mcp-key" placeholder:"KEY" help:"That server's key, sent as a bearer token."`
	MCPCommand []string      `name:"mcp-command" sep:"none" placeholder:"COMMAND" help:"An MCP server to start, and ask over stdio; repeat for more."`
	MCPTimeout time.Duration `name:"mcp-timeout" default:"1m" placeholder:"TIME" help:"How long a server may take to list its tools."`
}

// HasServer reports whether an MCP server is named.
func (o Options) HasServer() bool { return len(o.MCP)+len(o.MCPCommand) > 0 }

// Sources are the places that tools come from.
type Sources struct {
	Paths []string
	// Texts holds the lists among Paths that the caller has read, since a pipe can be read only once.
	Texts map[string][]byte
	Options
}

// gathering is the list so far.
type gathering struct {
	list    toollist.List
	origins []string // of each tool
	notes   []string
}

// Load returns the tools of all the sources in order, and what their user should know. The list's Request is the first one
// that has a conversation.
func (s Sources) Load(ctx context.Context) (list toollist.List, notes []string, err error) {
	if s.MCPKey != "" && len(s.MCP) > 1 {
		return list, nil, errors.New("--mcp-key goes with one --mcp, so that no server sees another's key")
	}
	var g gathering
	interfaces := &ros.Reader{Path: slices.Concat(s.ROSPath, ros.InstalledPath()), Optional: s.ROSOptional}
	for _, path := range s.Paths {
		if ros.Holds(path) {
			err = g.addInterfaces(interfaces, path)
		} else {
			err = g.addFile(path, s.Texts[path])
		}
		if err != nil {
			return list, nil, err
		}
	}
	if unknown := interfaces.Unmatched(); len(unknown) > 0 {
		return list, nil, fmt.Errorf("--ros-optional: no goal or request has the field %s", strings.Join(unknown, " or "))
	}
	servers, err := s.servers()
	if err != nil {
		return list, nil, err
	}
	for _, server := range servers {
		listed, err := server.list(ctx, s.MCPTimeout)
		if err := g.add(server.name, listed, err); err != nil {
			return list, nil, err
		}
	}
	return g.list, g.notes, nil
}

func (g *gathering) addInterfaces(reader *ros.Reader, path string) error {
	files, err := ros.Files(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		t, err := reader.Tool(file)
		if err == nil {
			err = g.addTool(file, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *gathering) addFile(path string, text []byte) (err error) {
	if text == nil {
		if text, err = userfile.Read(path); err != nil {
			return err
		}
	}
	list, err := toollist.Read(text)
	return g.add(path, list, err)
}

// add takes a list, or names the source in the error that came in its place.
func (g *gathering) add(origin string, list toollist.List, err error) error {
	if err == nil && len(list.Tools) == 0 {
		err = errors.New("it holds no function")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	if len(list.Hosted) > 0 {
		g.notes = append(g.notes, fmt.Sprintf("%s: left out what is no function: %s.", origin, strings.Join(list.Hosted, ", ")))
	}
	if list.Partial {
		g.notes = append(g.notes, origin+" ends with a nextCursor: the server has more tools, on a further page.")
	}
	if !hasPrompt(g.list) {
		g.list.Request = list.Request
	}
	for _, t := range list.Tools {
		if err := g.addTool(origin, t); err != nil {
			return err
		}
	}
	return nil
}

func hasPrompt(list toollist.List) bool {
	isThere := func(key string) bool { return list.Request[key] != nil }
	return slices.ContainsFunc([]string{"messages", "system", "instructions", "input"}, isThere)
}

// addTool takes a tool once, however often it comes: a workspace has its interfaces under src and again under install.
func (g *gathering) addTool(origin string, t toollist.Tool) error {
	at := slices.IndexFunc(g.list.Tools, func(other toollist.Tool) bool { return other.Name == t.Name })
	switch {
	case at < 0:
		g.list.Tools, g.origins = append(g.list.Tools, t), append(g.origins, origin)
	case !reflect.DeepEqual(g.list.Tools[at], t):
		return fmt.Errorf("the tool %q is declared twice, in %s and differently in %s", t.Name, g.origins[at], origin)
	}
	return nil
}
