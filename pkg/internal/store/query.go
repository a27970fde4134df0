package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// named are the arguments of a query that has many. One that the query lacks, or does not use, fails it.
type named = pgx.StrictNamedArgs

func (t *Tx) exec(ctx context.Context, sql string, args ...any) error {
	_, err := t.affected(ctx, sql, args...)
	return err
}

// affected runs a statement, and counts its rows.
func (t *Tx) affected(ctx context.Context, sql string, args ...any) (int, error) {
	tag, err := t.tx.Exec(ctx, sql, fit(args)...)
	return int(tag.RowsAffected()), err
}

// affected runs a statement outside any transaction, so that a server that freezes keeps no lock.
func (s *Store) affected(ctx context.Context, sql string, args ...any) (int, error) {
	tag, err := s.pool.Exec(ctx, sql, fit(args)...)
	return int(tag.RowsAffected()), classify(err)
}

// insert adds a row, whose keys are the table's columns.
func (t *Tx) insert(ctx context.Context, table string, row named) error {
	columns := slices.Sorted(maps.Keys(row))
	sql := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (@%s)`, table, strings.Join(columns, ", "), strings.Join(columns, ", @"))
	return t.exec(ctx, sql, row)
}

func all[T any](ctx context.Context, t *Tx, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := t.tx.Query(ctx, sql, fit(args)...) // Collecting returns the error.
	return pgx.CollectRows(rows, scan)
}

func one[T any](ctx context.Context, t *Tx, scan pgx.RowToFunc[T], sql string, args ...any) (T, error) {
	rows, _ := t.tx.Query(ctx, sql, fit(args)...)
	value, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return value, err
}

// mapOf reads the columns key and value into a map.
func mapOf[K comparable, V any](ctx context.Context, t *Tx, sql string, args ...any) (map[K]V, error) {
	rows, err := all(ctx, t, byName[pair[K, V]], sql, args...)
	values := make(map[K]V, len(rows))
	for _, row := range rows {
		values[row.Key] = row.Value
	}
	return values, err
}

type pair[K, V any] struct {
	Key   K
	Value V
}

// byName reads each column into the field of its name, and fails if either lacks the other. Times are read as a [moment].
func byName[T any](row pgx.CollectableRow) (T, error) {
	return pgx.RowToStructByName[T](momentRow{row})
}

type momentRow struct{ pgx.CollectableRow }

func (r momentRow) Scan(targets ...any) error {
	for i, target := range targets {
		if at, ok := target.(*time.Time); ok {
			targets[i] = moment{at}
		}
	}
	return r.CollectableRow.Scan(targets...)
}

// moment reads a time in UTC, and NULL as the zero time.
type moment struct{ at *time.Time }

func (m moment) Scan(value any) error {
	at, _ := value.(time.Time)
	*m.at = at.UTC()
	return nil
}

// nullable writes the zero time as NULL.
func nullable(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return &at
}

// notNull writes a nil slice as an empty one.
func notNull[T any](list []T) []T { return append([]T{}, list...) }

// text makes any string fit for PostgreSQL, which takes neither a NUL nor invalid UTF-8.
// No stored name has the replacement, so a lookup by such a string finds nothing.
func text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
}

// fit passes the strings among a query's arguments through [text].
func fit(args []any) []any {
	fitted := make([]any, len(args))
	for i, arg := range args {
		fitted[i] = fitOne(arg)
	}
	return fitted
}

func fitOne(arg any) any {
	switch arg := arg.(type) {
	case named:
		fitted := named{}
		for name, value := range arg {
			fitted[name] = fitOne(value)
		}
		return fitted
	case []string:
		fitted := slices.Clone(arg)
		for i, s := range arg {
			fitted[i] = text(s)
		}
		return fitted
	}
	if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
		return text(value.String())
	}
	return arg
}

// searchable wraps a json column for PostgreSQL's operators, which fail if any string in it has an escaped NUL or
// half a surrogate pair. It garbles every \u escape, so it is only for picking out words of our own.
func searchable(column string) string {
	return `replace(` + column + `::text, E'\\u', E'\\n')::json`
}
