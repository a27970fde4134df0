package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/postgres"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// Database is a further PostgreSQL, whose files can be taken back in time without disturbing others.
type Database struct {
	*postgres.Server
	dir string
}

// StartOwnDatabase starts one. It ends with the sandbox.
func (s *Sandbox) StartOwnDatabase(ctx context.Context) (*Database, error) {
	bin, err := s.installer.Postgres(ctx, tools.DefaultPostgres)
	if err != nil {
		return nil, err
	}
	name := "own-postgres" + s.nextSuffix("postgres")
	d := &Database{dir: filepath.Join(s.Dir, name)}
	if d.Server, err = postgres.New(ctx, bin, d.dir, s.LogPath(name)); err != nil {
		return nil, err
	}
	s.onStop(d.Stop)
	return d, d.Start(ctx)
}

// Snapshot copies the data folder, for which it stops PostgreSQL for a moment.
func (d *Database) Snapshot(ctx context.Context) error { return d.copy(ctx, d.dir, d.dir+".snapshot") }

// Rewind replaces the data folder with the last Snapshot.
func (d *Database) Rewind(ctx context.Context) error { return d.copy(ctx, d.dir+".snapshot", d.dir) }

func (d *Database) copy(ctx context.Context, from, to string) error {
	d.Stop()
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	// PostgreSQL insists on its folder's owner and mode.
	if _, err := proc.Output(exec.CommandContext(ctx, "cp", "-a", from, to)); err != nil {
		return err
	}
	return d.Start(ctx)
}
