package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrations are named for the version that brings them. Each only adds, so the version before it keeps working.
//
//go:embed migrations
var migrations embed.FS

func openDatabase(ctx context.Context) (*pgxpool.Pool, error) {
	address := url.URL{
		Scheme: "postgres", Host: os.Getenv("DATABASE_HOST"), Path: os.Getenv("POSTGRES_DB"),
		User: url.UserPassword(os.Getenv("POSTGRES_USER"), os.Getenv("POSTGRES_PASSWORD")),
	}
	return pgxpool.New(ctx, address.String())
}

// migrate applies the migrations up to this version that the database lacks.
func migrate(ctx context.Context) error {
	db, err := openDatabase(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(ctx, `CREATE TABLE IF NOT EXISTS migrations (version text PRIMARY KEY)`); err != nil {
		return err
	}
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	for _, file := range files {
		step := strings.TrimSuffix(file.Name(), ".sql")
		if step > version {
			break
		}
		if err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return applyOnce(ctx, tx, step) }); err != nil {
			return fmt.Errorf("migrating to %s: %w", step, err)
		}
	}
	return nil
}

func applyOnce(ctx context.Context, tx pgx.Tx, step string) error {
	noted, err := tx.Exec(ctx, `INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING`, step)
	if err != nil || noted.RowsAffected() == 0 {
		return err
	}
	statements, err := migrations.ReadFile("migrations/" + step + ".sql")
	if err != nil {
		return err
	}
	log.Print("migrating to ", step)
	_, err = tx.Exec(ctx, string(statements))
	return err
}
