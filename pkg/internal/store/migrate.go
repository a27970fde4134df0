package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/stackbridge/stackbridge/migrations"
)

const oldestPostgres = 13

// migrate creates the schema if it is absent, applies what it lacks, and returns
// the installation's ID. Servers that start together take turns.
func migrate(ctx context.Context, config *pgx.ConnConfig, schema string) (installation string, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return "", blameConnecting(err, config)
	}
	// Closing the connection gives up its lock.
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('stackbridge ' || $1, 0))`, schema); err != nil {
		return "", err
	}
	if err = createSchema(ctx, conn, schema); err == nil {
		err = upgrade(ctx, config, schema)
	}
	if err != nil {
		return "", blameMigrating(err, config.User, schema)
	}
	err = conn.QueryRow(ctx, `SELECT id FROM installation`).Scan(&installation)
	return installation, err
}

func createSchema(ctx context.Context, conn *pgx.Conn, schema string) error {
	var major int
	var exists bool
	err := conn.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`,
		schema).Scan(&major, &exists)
	switch {
	case err != nil:
		return err
	case major < oldestPostgres:
		return blame(SettingURL, "this is PostgreSQL %d; stackbridge needs %d or later", major, oldestPostgres)
	case !exists:
		// IF NOT EXISTS would ask for a right that the owner of an existing schema need not have.
		_, err = conn.Exec(ctx, `CREATE SCHEMA `+pgx.Identifier{schema}.Sanitize())
	}
	return err
}

func upgrade(ctx context.Context, config *pgx.ConnConfig, schema string) error {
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
		return blame(SettingSchema, "schema %q is at version %d, and this stackbridge knows only %d; run a newer stackbridge",
			schema, stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
