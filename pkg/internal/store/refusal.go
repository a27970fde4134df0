package store

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// PostgreSQL's codes for the errors that are told apart.
const (
	readOnlyTransaction   = "25006"
	idleTooLong           = "25P03"
	invalidAuthorization  = "28000"
	invalidPassword       = "28P01"
	unknownDatabase       = "3D000"
	noSchemaToCreateIn    = "3F000"
	invalidParameterValue = "22023"
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	duplicateTable        = "42P07"
	lockNotAvailable      = "55P03"
)

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// classify marks the errors that mean that the database is away.
func classify(err error) error {
	_, connect := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	code := codeOf(err)
	away := connect || network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) ||
		strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P") ||
		// A database that is failing over only reads for a while.
		code == readOnlyTransaction || code == idleTooLong
	if away {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// blameConnecting finds the setting at fault for a failure to connect. Without one, the database is away.
func blameConnecting(err error, config *pgx.ConnConfig) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code {
		case invalidPassword:
			return blame(SettingPassword, "the database refuses user %q: %s", config.User, passwordHint(config.Password))
		case invalidAuthorization, insufficientPrivilege:
			return blame(SettingUser, "the database refuses user %q: %s", config.User, refusal.Message)
		case unknownDatabase:
			return blame(SettingName, "%s; create it, or name another", refusal.Message)
		case undefinedObject, invalidParameterValue:
			return blame(SettingURL, "the database refuses a parameter of its URL: %s", refusal.Message)
		}
	}
	// Another host, or an attempt without TLS, may have failed for a passing reason.
	if len(config.Fallbacks) > 0 {
		return err
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return blame(SettingURL, "the database's certificate is not trusted: %w; check the host's name and sslrootcert", untrusted.Err)
	}
	// pgx has no type for this.
	if strings.HasSuffix(err.Error(), "server refused TLS connection") {
		return blame(SettingURL, "the database URL asks for TLS, which the database does not offer; turn it on there, or change sslmode")
	}
	return err
}

func passwordHint(password string) string {
	switch {
	case password == "":
		return "no password is given"
	case password != strings.TrimSpace(password):
		return "the password starts or ends with white space, such as a line break, which counts as part of it"
	}
	return "the password is wrong, or there is no such user"
}

// blameMigrating finds the setting at fault for a failure to migrate, if there is one.
func blameMigrating(err error, user, schema string) error {
	switch codeOf(err) {
	case insufficientPrivilege, noSchemaToCreateIn:
		return blame(SettingSchema,
			"user %q may not create or change schema %q; have an administrator run: CREATE SCHEMA %s AUTHORIZATION %s",
			user, schema, pgx.Identifier{schema}.Sanitize(), pgx.Identifier{user}.Sanitize())
	case duplicateTable:
		return blame(SettingSchema, "schema %q holds another program's tables; name a schema of stackbridge's own", schema)
	}
	return err
}
