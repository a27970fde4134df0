package store_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// execute runs SQL as the tests' user. It also works during a test's cleanup.
func execute(t *testing.T, url, sql string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, url)
	must(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	must(t, err)
}

func refused(t *testing.T, config store.Config, setting store.Setting, want string) {
	t.Helper()
	_, err := storetest.Prepare(t, config)
	blamed, _ := errors.AsType[store.SettingError](err)
	if blamed.Setting != setting || !strings.Contains(err.Error(), want) || errors.Is(err, store.ErrUnavailable) {
		t.Errorf("got %v, which blames %q; want %q, blaming %s", err, blamed.Setting, want, setting)
	}
}

func TestTheTestsUserHasNoSpecialRights(t *testing.T) {
	url, _ := storetest.Database(t)
	execute(t, url, `DO $$ BEGIN
		ASSERT NOT (SELECT rolsuper OR rolcreatedb OR rolcreaterole OR rolreplication OR rolbypassrls
			FROM pg_roles WHERE rolname = current_user);
		ASSERT NOT EXISTS (SELECT FROM pg_auth_members WHERE member = current_user::regrole);
	END $$`)
}

// It takes rights from the user that all tests share, so it must not be parallel.
func TestOwningASchemaIsEnough(t *testing.T) {
	url, schema := storetest.Database(t)
	execute(t, url, `CREATE SCHEMA `+schema+`; REVOKE CREATE, TEMPORARY ON DATABASE stackbridge FROM stackbridge, PUBLIC`)
	t.Cleanup(func() { execute(t, url, `GRANT ALL ON DATABASE stackbridge TO stackbridge`) })

	refused(t, store.Config{URL: url, Schema: "absent"}, store.SettingSchema, `run: CREATE SCHEMA "absent" AUTHORIZATION "stackbridge"`)
	s, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	must(t, s.Edit(t.Context(), func(*store.Tx) error { return nil }))
}

func TestWhatWaitingCannotMendBlamesASetting(t *testing.T) {
	url, schema := storetest.Database(t)
	refused(t, store.Config{URL: url, Password: "wrong"}, store.SettingPassword, "the password is wrong")
	refused(t, store.Config{URL: url, Password: "wrong\n"}, store.SettingPassword, "line break")
	refused(t, store.Config{URL: url, Name: "absent"}, store.SettingName, `database "absent" does not exist`)
	refused(t, store.Config{URL: url + "&currentSchema=a"}, store.SettingURL, `"currentSchema"`)
	refused(t, store.Config{URL: url + "&sslmode=require"}, store.SettingURL, "asks for TLS")
	refused(t, store.Config{URL: url, Schema: strings.Repeat("a", 64)}, store.SettingSchema, "at most 63")

	execute(t, url, `CREATE SCHEMA other_`+schema+` CREATE TABLE environments ()`)
	refused(t, store.Config{URL: url, Schema: "other_" + schema}, store.SettingSchema, "another program's tables")

	_, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	execute(t, url, `INSERT INTO `+schema+`.migrations (version_id, is_applied) VALUES (9999, true)`)
	refused(t, store.Config{URL: url, Schema: schema}, store.SettingSchema, "run a newer stackbridge")
}

func TestADatabaseThatIsAwayIsUnavailable(t *testing.T) {
	t.Parallel()
	url, schema := storetest.Database(t)
	relay := storetest.NewRelay(t, url)
	unavailable := func(when string, err error) {
		t.Helper()
		if !errors.Is(err, store.ErrUnavailable) {
			t.Fatalf("%s: got %v", when, err)
		}
	}

	s, err := storetest.Prepare(t, store.Config{URL: relay.URL, Schema: schema})
	unavailable("while down", err)
	relay.Set(storetest.Hanging)
	unavailable("while hanging", s.Prepare(t.Context()))
	relay.Set(storetest.Up)
	unavailable("before migrating", s.View(t.Context(), func(*store.Tx) error { return nil }))

	must(t, s.Prepare(t.Context()))
	must(t, s.Ping(t.Context()))
	relay.Set(storetest.Hanging)
	unavailable("while hanging later", s.Ping(t.Context()))
	relay.Set(storetest.Up)
	must(t, s.Ping(t.Context()))
}

func TestAFrozenEditGivesWayToAnotherServer(t *testing.T) {
	t.Parallel()
	url, schema := storetest.Database(t)
	frozen, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	other, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)

	err = frozen.Edit(t.Context(), func(*store.Tx) error {
		must(t, other.Edit(t.Context(), func(*store.Tx) error { return nil }))
		return nil
	})
	if !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("the frozen edit ends with %v", err)
	}
}
