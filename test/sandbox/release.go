package sandbox

import (
	"context"
	"os"
	"path/filepath"
)

// Released is the name in BinDir of the last release's stackbridge, once LinkRelease was called.
const Released = "stackbridge-released"

// LinkRelease builds the last release from Git's history, unless the cache has it, and returns its path in BinDir.
func (s *Sandbox) LinkRelease(ctx context.Context) (string, error) {
	built, err := s.installer.Release(ctx)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.BinDir, Released)
	return path, os.Symlink(built, path)
}

// Upgrade stops the server, and starts the checkout's build in its place, with the same settings and address.
func (s *Server) Upgrade(ctx context.Context) error {
	binary, err := s.sandbox.Binary(ctx)
	if err != nil {
		return err
	}
	s.Stop()
	s.process.Args[0] = binary
	return s.Start(ctx)
}
