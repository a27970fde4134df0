package storetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Backup is a copy of a schema's rows. The end-to-end tests restore real dumps and data folders.
type Backup struct {
	t      testing.TB
	config store.Config
	tables []string
}

// OpenWithConfig is [Open], and also says where the store is.
func OpenWithConfig(t testing.TB) (*store.Store, store.Config) {
	t.Helper()
	var config store.Config
	config.URL, config.Schema = Database(t)
	s, err := Prepare(t, config)
	if err != nil {
		t.Fatal(err)
	}
	return s, config
}

// Exec runs statements in the schema, and returns the text in the first column of the last one's rows.
func Exec(t testing.TB, config store.Config, statements ...string) (column []string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), config.URL+"&search_path="+config.Schema)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for _, statement := range statements {
		rows, _ := conn.Query(t.Context(), statement) // Collecting returns the error.
		if column, err = pgx.CollectRows(rows, pgx.RowTo[string]); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	return column
}

// TakeBackup can be called once for a schema.
func TakeBackup(t testing.TB, config store.Config) Backup {
	t.Helper()
	b := Backup{t, config, Exec(t, config, `
		SELECT relname::text FROM pg_class
		WHERE relnamespace = current_schema::regnamespace AND relkind = 'r' AND relname <> 'lineage' ORDER BY oid`)}
	statements := []string{`CREATE TABLE copy_of_lineage AS TABLE lineage`}
	for _, table := range b.tables {
		statements = append(statements, fmt.Sprintf(`CREATE TABLE copy_of_%[1]s AS TABLE %[1]s`, table))
	}
	Exec(t, config, statements...)
	return b
}

// Rewind is like the restore of a snapshot: the table that tells a dump stays as it is.
func (b Backup) Rewind() { b.t.Helper(); b.restore(b.tables) }

// Load is like the restore of a dump's data into the same tables.
func (b Backup) Load() { b.t.Helper(); b.restore(append([]string{"lineage"}, b.tables...)) }

func (b Backup) restore(tables []string) {
	b.t.Helper()
	// In one statement, a table need not follow those that it refers to.
	inserts := make([]string, len(tables))
	for i, table := range tables {
		columns := Exec(b.t, b.config, fmt.Sprintf(`SELECT quote_ident(attname) FROM pg_attribute
			WHERE attrelid = '%s'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`, table))
		inserts[i] = fmt.Sprintf(`into_%[1]s AS (INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM copy_of_%[1]s)`,
			table, strings.Join(columns, ", "))
	}
	Exec(b.t, b.config, `BEGIN`, `TRUNCATE `+strings.Join(tables, ", "), `WITH `+strings.Join(inserts, ", ")+` SELECT 'done'`, `COMMIT`)
}
