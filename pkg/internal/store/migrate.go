package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/stackbridge/stackbridge/migrations"
)

const oldestPostgres = 13

// migrate creates the schema if it is absent, and applies what it lacks.
// Servers that start together take turns.
func migrate(ctx context.Context, config *pgx.ConnConfig, schema string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	// Closing the connection gives up its lock.
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('stackbridge ' || $1, 0))`, schema); err != nil {
		return err
	}

	var major int
	var exists bool
	err = conn.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`,
		schema).Scan(&major, &exists)
	switch {
	case err != nil:
		return err
	case major < oldestPostgres:
		return fmt.Errorf("this is PostgreSQL %d; stackbridge needs %d or later", major, oldestPostgres)
	case !exists:
		// IF NOT EXISTS would ask for a right that the owner of an existing schema need not have.
		if _, err := conn.Exec(ctx, `CREATE SCHEMA `+pgx.Identifier{schema}.Sanitize()); err != nil {
			return fmt.Errorf("%w; have an administrator create the schema for user %s", err, config.User)
		}
	}

	db := stdlib.OpenDB(*config)
	defer func() { _ = db.Close() }()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.FS, goose.WithTableName("migrations"))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it is at version %d, and this stackbridge knows only %d; run a newer stackbridge", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
