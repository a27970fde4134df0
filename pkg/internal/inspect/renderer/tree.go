package renderer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// root is where a tree has the artifact. It is not /, so that a path with too many .. leads outside, and fails as it does in Flux.
const root = "/source"

// tree is an artifact's files, in memory. On disk, a large one would fill the Pod's /tmp, for which the server is evicted.
type tree struct {
	files map[string][]byte
	// folders has the names in each.
	folders map[string][]string
	bytes   int
}

func newTree() *tree {
	return &tree{files: map[string][]byte{}, folders: map[string][]string{root: nil}}
}

func (t *tree) size() int { return t.bytes }

func (t *tree) isFile(name string) bool {
	_, ok := t.files[name]
	return ok
}

func (t *tree) isFolder(name string) bool {
	_, ok := t.folders[name]
	return ok
}

func (t *tree) exists(name string) bool { return t.isFile(name) || t.isFolder(name) }

// within gives the place of a name in a tree, and cannot lead out of it.
func within(name string) string { return path.Join(root, path.Join("/", name)) }

func (t *tree) add(name string, data []byte) {
	t.list(within(name))
	t.files[within(name)] = data
	t.bytes += len(data)
}

// list enters a name in its folder, and so on upwards.
func (t *tree) list(name string) {
	if t.exists(name) {
		return
	}
	folder := path.Dir(name)
	t.list(folder)
	t.folders[folder] = append(t.folders[folder], path.Base(name))
	t.bytes += len(name) + overhead
}

func untar(archive []byte) (*tree, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("unpack the source: %w", err)
	}
	t := newTree()
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err == nil {
			err = t.unpack(header, entries)
		}
		if err != nil {
			return nil, fmt.Errorf("unpack the source: %w", err)
		}
	}
}

func (t *tree) unpack(header *tar.Header, content io.Reader) error {
	name := header.Name
	switch mode := header.FileInfo().Mode(); {
	case header.Size > int64(maxUnpacked-t.bytes):
		return fmt.Errorf("it is larger than %d MiB: leave files out with .sourceignore", maxUnpacked/mib)
	case path.IsAbs(name) || strings.Contains(name, "../"):
		return fmt.Errorf("%q is outside it", name)
	case mode.IsDir():
		if folder := within(name); !t.exists(folder) {
			t.list(folder)
			t.folders[folder] = nil
		}
	case mode.IsRegular():
		data := make([]byte, header.Size)
		_, err := io.ReadFull(content, data)
		t.add(name, data)
		return err
	default:
		return fmt.Errorf("%s is a symbolic link or a special file, which Flux refuses", name)
	}
	return nil
}

// view is a tree with one file replaced, as kustomize reads it. Kustomize's own file system in memory refuses names with spaces.
type view struct {
	// FileSystem is empty, and stands for the methods that a build does not need.
	filesys.FileSystem
	tree *tree
	file string
	data []byte
}

func clean(name string) string { return path.Clean(filepath.ToSlash(name)) }

func (v view) Exists(name string) bool { return clean(name) == v.file || v.tree.exists(clean(name)) }

func (v view) IsDir(name string) bool { return v.tree.isFolder(clean(name)) }

func (v view) ReadFile(name string) ([]byte, error) {
	switch name := clean(name); {
	case name == v.file:
		return v.data, nil
	case v.tree.isFile(name):
		return bytes.Clone(v.tree.files[name]), nil
	case v.tree.isFolder(name):
		return nil, fmt.Errorf("%s is a folder", name)
	}
	return nil, missing(name)
}

func (v view) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	switch name := clean(name); {
	case v.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case v.Exists(name):
		return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
	}
	return "", "", missing(name)
}

func missing(name string) error {
	if !strings.HasPrefix(clean(name), root+"/") {
		return fmt.Errorf("%s is outside the source", name)
	}
	return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}
