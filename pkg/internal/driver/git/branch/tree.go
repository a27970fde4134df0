package branch

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// tree is a Git tree, which is never changed.
type tree map[string]entry

type entry struct {
	mode filemode.FileMode
	hash plumbing.Hash
	// tree is loaded only on the way to our folder, and within it.
	tree tree
}

func readCommit(objects storer.EncodedObjectStorer, hash plumbing.Hash, folder string) (tree, error) {
	commit, err := object.GetCommit(objects, hash)
	if err != nil {
		return nil, err
	}
	return readTree(objects, commit.TreeHash, folder)
}

// readTree loads the trees that lead to folder. An empty folder stands for all of them.
func readTree(objects storer.EncodedObjectStorer, hash plumbing.Hash, folder string) (tree, error) {
	stored, err := object.GetTree(objects, hash)
	if err != nil {
		return nil, err
	}
	next, rest, _ := strings.Cut(folder, "/")
	t := make(tree, len(stored.Entries))
	for _, e := range stored.Entries {
		loaded := entry{mode: e.Mode, hash: e.Hash}
		if e.Mode == filemode.Dir && (next == "" || next == e.Name) {
			if loaded.tree, err = readTree(objects, e.Hash, rest); err != nil {
				return nil, err
			}
		}
		t[e.Name] = loaded
	}
	return t, nil
}

func (t tree) find(name string) entry {
	first, rest, deeper := strings.Cut(name, "/")
	if deeper {
		return t[first].tree.find(rest)
	}
	return t[first]
}

// check refuses a link or a submodule on the way to folder, or within it.
func (t tree) check(folder string) error {
	for name := folder; name != "."; name = path.Dir(name) {
		if err := t.find(name).checkMode(name); err != nil {
			return err
		}
	}
	return t.find(folder).tree.checkAll(folder)
}

func (t tree) checkAll(folder string) error {
	for name, e := range t {
		name = path.Join(folder, name)
		if err := cmp.Or(e.checkMode(name), e.tree.checkAll(name)); err != nil {
			return err
		}
	}
	return nil
}

func (e entry) checkMode(name string) error {
	if what := map[filemode.FileMode]string{filemode.Symlink: "symbolic link", filemode.Submodule: "submodule"}[e.mode]; what != "" {
		return fmt.Errorf("%q is a %s; remove it from the branch", name, what)
	}
	return nil
}

// with returns t with the files put in or taken out, and stores every new object below it.
func (t tree) with(files Files, objects storer.EncodedObjectStorer) (tree, error) {
	next, deeper := tree{}, map[string]Files{}
	maps.Copy(next, t)
	for name, file := range files {
		if first, rest, ok := strings.Cut(name, "/"); ok {
			if deeper[first] == nil {
				deeper[first] = Files{}
			}
			deeper[first][rest] = file
			continue
		}
		switch {
		case t[name].mode == filemode.Dir:
			return nil, fmt.Errorf("%s is a folder, where a file must be; move it on the branch", name)
		case file.Absent():
			delete(next, name)
		default:
			next[name] = entry{mode: filemode.Regular, hash: file.hash}
			if _, err := objects.SetEncodedObject(file.blob); err != nil {
				return nil, err
			}
		}
	}
	for name, files := range deeper {
		if old, ok := t[name]; ok && old.mode != filemode.Dir {
			return nil, fmt.Errorf("%s is a file, where a folder must be; move it on the branch", name)
		}
		sub, err := t[name].tree.with(files, objects)
		if err != nil {
			return nil, fmt.Errorf("%s/%w", name, err)
		}
		// Git has no empty folders.
		delete(next, name)
		if len(sub) > 0 {
			hash, err := sub.store(objects)
			if err != nil {
				return nil, err
			}
			next[name] = entry{filemode.Dir, hash, sub}
		}
	}
	return next, nil
}

func (t tree) store(objects storer.EncodedObjectStorer) (plumbing.Hash, error) {
	entries := make([]object.TreeEntry, 0, len(t))
	for name, e := range t {
		entries = append(entries, object.TreeEntry{Name: name, Mode: e.mode, Hash: e.hash})
	}
	sort.Sort(object.TreeEntrySorter(entries))
	return store(objects, &object.Tree{Entries: entries})
}

func store(objects storer.EncodedObjectStorer, value object.Object) (plumbing.Hash, error) {
	encoded := objects.NewEncodedObject()
	if err := value.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return objects.SetEncodedObject(encoded)
}

// File is a file's content. The zero File is a file that must not exist.
type File struct {
	blob plumbing.EncodedObject
	hash plumbing.Hash
}

// NewFile returns a file with the given content.
func NewFile(content []byte) File {
	blob := &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	_, _ = blob.Write(content) // It only appends.
	return File{blob, blob.Hash()}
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
