package branch

import (
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// File is a file's content. The zero File is a file that must not exist.
type File struct {
	content []byte
	hash    plumbing.Hash
}

// NewFile returns a file with the given content.
func NewFile(content []byte) File {
	return File{content, plumbing.ComputeHash(plumbing.BlobObject, content)}
}

// Absent reports whether f is the zero File.
func (f File) Absent() bool { return f.hash.IsZero() }

// Files maps paths within the folder to what they are to be. Other paths are left alone.
type Files map[string]File

// Equal reports whether both ask for the same.
func (f Files) Equal(other Files) bool {
	return maps.EqualFunc(f, other, func(a, b File) bool { return a.hash == b.hash })
}

func (f Files) under(folder string) Files {
	moved := make(Files, len(f))
	for name, file := range f {
		moved[path.Join(folder, name)] = file
	}
	return moved
}

// Lacks returns those of files that the head does not have as they are.
func (h Head) Lacks(files Files) Files {
	lacking := Files{}
	for name, file := range files {
		found := h.root.find(path.Join(h.folder, name))
		if found.hash != file.hash || !file.Absent() && found.mode != filemode.Regular {
			lacking[name] = file
		}
	}
	return lacking
}

// List returns the sorted names of what is in a folder below the branch's own.
func (h Head) List(folder string) []string {
	return slices.Sorted(maps.Keys(h.root.find(path.Join(h.folder, folder)).tree))
}
