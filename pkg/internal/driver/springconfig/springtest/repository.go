package springtest

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
)

// Files holds texts by their paths, which have slashes.
type Files map[string]string

// ReadDir reads all below a folder.
func ReadDir(dir string) (Files, error) {
	files, root := Files{}, os.DirFS(dir)
	return files, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		files[name] = string(data)
		return err
	})
}

// Commit writes and removes files on a branch, which it makes if need be, and returns the commit.
func (s *Server) Commit(branch string, written Files, removed ...string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	files := Files{}
	maps.Copy(files, s.commits[s.heads[branch]])
	maps.Copy(files, written)
	for _, name := range removed {
		delete(files, name)
	}
	commit := fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, len(s.commits), s.URL)))
	s.heads[branch] = commit
	s.commits[commit] = files
	return commit
}

// Files returns a copy of what a branch holds.
func (s *Server) Files(branch string) Files {
	_, files := s.checkout(branch)
	return maps.Clone(files)
}

// checkout gives nil for an unknown label. No label means main, then master.
func (s *Server) checkout(label string) (commit string, files Files) {
	s.mu.Lock()
	defer s.mu.Unlock()
	commit = cmp.Or(s.heads[unescape(label)], label, s.heads["main"], s.heads["master"])
	return commit, s.commits[commit]
}

func unescape(segment string) string { return strings.ReplaceAll(segment, "(_)", "/") }
