package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func fileFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVarP(paths, "file", "f", nil, "the `path` of a file or folder, or - for standard input; repeatable")
}

// readFiles reads what -f names, and each file only once.
func (c *console) readFiles(paths []string) ([]model.File, error) {
	if len(paths) == 0 {
		return nil, badInput("no documents are given; name a file or folder with -f, or standard input with -f -")
	}
	r := reader{stdin: c.in, seen: map[string]bool{}, room: model.MaxInputBytes}
	for _, path := range paths {
		err := r.named(path)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, badInput("cannot read %q: %w", failure.Path, failure.Err)
		} else if err != nil {
			return nil, badInput("%w", err)
		}
	}
	return r.files, nil
}

type reader struct {
	stdin io.Reader
	files []model.File
	// seen holds real paths, which also ends loops of links.
	seen map[string]bool
	// room is how many more bytes may be read.
	room int64
}

// named reads a path that the user gave, whatever a file is called.
func (r *reader) named(path string) error {
	if path == "-" {
		return r.add("stdin", r.stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.file(path)
	}
	if marker := foreignMarker(path); marker != "" {
		return fmt.Errorf("%s holds a %s, so it is not searched; name its documents one by one", path, marker)
	}
	if r.seen[realPath(path)] {
		return nil
	}
	found, err := r.folder(path)
	if err == nil && !found {
		return fmt.Errorf("%s has no .yaml, .yml or .json file", path)
	}
	return err
}

// folder reads the documents below path, and reports whether there are any.
func (r *reader) folder(path string) (found bool, err error) {
	if !r.first(path) {
		return true, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		wanted := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(child)))
		info, err := os.Stat(child)
		var below bool
		switch {
		case strings.HasPrefix(entry.Name(), "."), err != nil && !wanted:
			continue
		case err != nil:
		case info.IsDir() && foreignMarker(child) == "":
			below, err = r.folder(child)
		case info.Mode().IsRegular() && wanted:
			below = true
			err = r.file(child)
		}
		if err != nil {
			return false, err
		}
		found = found || below
	}
	return found, nil
}

// foreignMarker names the file that makes a folder a chart or an overlay, if it has one.
func foreignMarker(folder string) string {
	for _, name := range []string{"Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() {
			return name
		}
	}
	return ""
}

func (r *reader) file(path string) error {
	if !r.first(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return r.add(path, file)
}

func (r *reader) add(name string, content io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(content, r.room+1))
	if err != nil {
		return err
	}
	r.room -= int64(len(data))
	if r.room < 0 {
		return fmt.Errorf("%s: the documents are larger than %d MiB", name, model.MaxInputBytes>>20)
	}
	r.files = append(r.files, model.File{Name: name, Data: data})
	return nil
}

// first reports whether path is met for the first time.
func (r *reader) first(path string) bool {
	path = realPath(path)
	met := r.seen[path]
	r.seen[path] = true
	return !met
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	// The link to a pipe, as in -f <(command), leads to no path.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (c *console) filesToSend(paths []string) ([]client.File, error) {
	read, err := c.readFiles(paths)
	files := make([]client.File, len(read))
	for i, file := range read {
		files[i] = client.File{Name: file.Name, Data: file.Data}
	}
	return files, err
}
