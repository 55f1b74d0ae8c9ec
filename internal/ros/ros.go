// Package ros makes tools of ROS 2 actions and services. A tool's arguments have the names and the shape of the goal or the
// request, so that they can be sent as one.
package ros

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/toollist"
)

// Reader reads interface files. It is not safe for concurrent use.
type Reader struct {
	// Path lists folders of packages, in the order in which they are searched for a message.
	Path []string
	// Optional names further fields that a call may leave out, each by the end of its dotted path: z, or back_up.target.z.
	Optional []string

	messages map[string]*message // by file
	matched  []string            // of Optional
}

// InstalledPath returns the folders of packages that AMENT_PREFIX_PATH stands for.
func InstalledPath() (folders []string) {
	for _, prefix := range filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")) {
		if prefix != "" {
			folders = append(folders, filepath.Join(prefix, "share"))
		}
	}
	return folders
}

// Holds reports whether a path is one for Files: an interface file, or a folder.
func Holds(path string) bool {
	_, isInterface := separatorsIn[strings.ToLower(filepath.Ext(path))]
	info, err := os.Stat(path)
	return isInterface || err == nil && info.IsDir()
}

func isCallable(path string) bool { return separatorsIn[strings.ToLower(filepath.Ext(path))] > 0 }

// Files returns the actions and services at or below a path.
func Files(path string) (files []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && isCallable(path):
		return []string{path}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a message: name the .action or .srv file that uses it", path)
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		isHidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !isHidden && !entry.IsDir() && isCallable(name):
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = errors.New("the folder holds no .action or .srv file")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return files, nil
}

// Tool reads an action or a service.
func (r *Reader) Tool(file string) (toollist.Tool, error) {
	goal, err := readMessage(file)
	if err != nil {
		return toollist.Tool{}, err
	}
	name := snakeCase(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	if !toolName.MatchString(name) {
		return toollist.Tool{}, fmt.Errorf("%s: an interface is named in letters and digits, as in NavigateToPose", file)
	}
	parameters, err := (&expansion{Reader: r}).object(goal, name)
	if err != nil {
		return toollist.Tool{}, err
	}
	parameters.Description = ""
	inWords := strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ") + "."
	return toollist.Tool{Name: name, Description: cmp.Or(goal.comment, inWords), Parameters: marshal(parameters)}, nil
}

var (
	toolName   = regexp.MustCompile(`^[a-z][\w-]*$`)
	wordStart  = regexp.MustCompile(`([^_])([A-Z][a-z]+)`)
	afterLower = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// snakeCase makes follow_gps_waypoints of FollowGPSWaypoints, which is how ROS names its headers.
func snakeCase(name string) string {
	return strings.ToLower(afterLower.ReplaceAllString(wordStart.ReplaceAllString(name, "${1}_$2"), "${1}_$2"))
}

func (r *Reader) madeOptional(path string) (found bool) {
	for _, name := range r.Optional {
		if strings.HasSuffix("."+path, "."+name) {
			r.matched, found = append(r.matched, name), true
		}
	}
	return found
}

// Unmatched returns the names in Optional that no field has had so far.
func (r *Reader) Unmatched() []string {
	return slices.DeleteFunc(slices.Clone(r.Optional), func(name string) bool { return slices.Contains(r.matched, name) })
}

// find reads the message that a file refers to.
func (r *Reader) find(base, from string) (*message, error) {
	places, err := r.places(base, from)
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		if known := r.messages[place]; known != nil {
			return known, nil
		}
		m, err := readMessage(place)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if r.messages == nil {
			r.messages = map[string]*message{}
		}
		r.messages[place] = m
		return m, err
	}
	return nil, fmt.Errorf("the type %s was not found; add its folder of packages with --ros-path, or source ROS's setup "+
		"for AMENT_PREFIX_PATH. Looked for:\n  %s", base, strings.Join(places, "\n  "))
}

// places lists where a message may be: in the file's own package, along Path, and in the packages beside its own.
func (r *Reader) places(base, from string) (places []string, err error) {
	own, err := filepath.Abs(filepath.Dir(from))
	if err != nil {
		return nil, err
	}
	isInPackage := slices.Contains([]string{"action", "srv", "msg"}, filepath.Base(own))
	if isInPackage {
		own = filepath.Dir(own)
	}
	ownName := packageName(own)
	pkg, name := splitType(base)
	pkg, name = cmp.Or(pkg, ownName), name+".msg"
	if pkg == ownName {
		places = append(places, filepath.Join(own, "msg", name))
	}
	if pkg == ownName && !isInPackage {
		places = append(places, filepath.Join(own, name))
	}
	for _, folder := range append(slices.Clip(r.Path), filepath.Dir(own)) {
		if place := filepath.Join(folder, pkg, "msg", name); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places, nil
}

// packageName is that of the folder, unless its package.xml has another.
func packageName(folder string) string {
	var manifest struct {
		Name string `xml:"name"`
	}
	if text, err := os.ReadFile(filepath.Join(folder, "package.xml")); err == nil {
		_ = xml.Unmarshal(text, &manifest) // a broken one is the build's to report
	}
	return cmp.Or(strings.TrimSpace(manifest.Name), filepath.Base(folder))
}
