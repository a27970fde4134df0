package sandbox

import (
	"context"
	"os/exec"
	"strings"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// Dump writes the server's schema to a file, as docs/operations.md says. It is not compressed, so it can be searched.
func (s *Server) Dump(ctx context.Context, file string) error {
	return s.postgres(ctx, "pg_dump", "--format=custom", "--compress=0", "--schema="+s.Schema, "--file="+file)
}

// Restore replaces the schema of a stopped server with a dump, as docs/operations.md says.
func (s *Server) Restore(ctx context.Context, file string) error {
	if err := s.postgres(ctx, "psql", "--command=DROP SCHEMA "+s.Schema+" CASCADE"); err != nil {
		return err
	}
	return s.postgres(ctx, "pg_restore", "--single-transaction", "--no-owner", file)
}

// RestoreOver loads a dump over the schema of a server that may be running. That takes its locks in
// another order, so PostgreSQL may end the restore as a deadlock. It has then changed nothing, and is repeated.
func (s *Server) RestoreOver(ctx context.Context, file string) error {
	for {
		err := s.postgres(ctx, "pg_restore", "--clean", "--single-transaction", "--no-owner", file)
		if err == nil || !strings.Contains(err.Error(), "deadlock detected") {
			return err
		}
	}
}

// ExpireLeases ends the leases of a killed server now, so that its next run need not wait for them.
// Naming the Clusters that it ran leaves the leases of other replicas alone.
func (s *Server) ExpireLeases(ctx context.Context, clusters ...string) error {
	update := "UPDATE " + s.Schema + ".leases SET expires_at = now()"
	if len(clusters) > 0 {
		update += " WHERE cluster IN ('" + strings.Join(clusters, "', '") + "')"
	}
	return s.postgres(ctx, "psql", "--command="+update+"; DELETE FROM "+s.Schema+".servers")
}

func (s *Server) postgres(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, s.sandbox.programs[program], append([]string{"--dbname=" + s.sandbox.DatabaseURL}, args...)...)
	cmd.Env = isolated(s.sandbox.Dir)
	_, err := proc.Output(cmd)
	return err
}
