package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Authors are stored with what they have made, so they outlast the events, and go before a namesake comes.

// ReadAuthors decodes what [Tx.SetAuthors] has stored for e.
func (t *Tx) ReadAuthors(ctx context.Context, e Environment, into Opaque) error {
	return t.tx.QueryRow(ctx, `SELECT authors FROM environments WHERE uid = $1`, e.UID).Scan(into)
}

// SetAuthors replaces the authors of the fields of e's document.
func (t *Tx) SetAuthors(ctx context.Context, e Environment, authors Opaque) error {
	return t.exec(ctx, `UPDATE environments SET authors = $2 WHERE uid = $1`, e.UID, authors)
}

// SetStackAuthor notes who has stored a version.
func (t *Tx) SetStackAuthor(ctx context.Context, tenant, name string, version int, author v1alpha1.Author) error {
	return t.exec(ctx, `UPDATE stack_versions SET author = $4 WHERE (tenant, stack, version) = ($1, $2, $3)`, tenant, name, version, author)
}

// stacksAtOnce is how many versions [Tx.AuthoredStacks] reads with one query.
const stacksAtOnce = 100

// AuthoredStacks gives a lookup of a stack's versions with their authors, of whom only the time may be known.
// It is for going back through them, and so reads the next older ones along.
func (t *Tx) AuthoredStacks(ctx context.Context, tenant, name string) func(version int) ([]byte, v1alpha1.Author, error) {
	type authored struct {
		StackVersion
		Author    v1alpha1.Author
		CreatedAt time.Time
	}
	var read []authored
	return func(version int) (document []byte, author v1alpha1.Author, err error) {
		wanted := func(a authored) bool { return a.Version == version }
		if !slices.ContainsFunc(read, wanted) {
			read, err = all(ctx, t, byName[authored], `
				SELECT version, document, coalesce(author, '{}') AS author, created_at FROM stack_versions
				WHERE tenant = $1 AND stack = $2 AND version <= $3 ORDER BY version DESC LIMIT $4`, tenant, name, version, stacksAtOnce)
		}
		i := slices.IndexFunc(read, wanted)
		if i < 0 {
			return nil, author, cmp.Or(err, ErrNotFound)
		}
		author = read[i].Author
		author.At = read[i].CreatedAt
		return read[i].Document, author, nil
	}
}

// RevisionAuthor says who has requested a revision.
func (t *Tx) RevisionAuthor(ctx context.Context, e Environment, number int) (v1alpha1.Author, error) {
	scan := func(row pgx.CollectableRow) (a v1alpha1.Author, err error) {
		err = row.Scan(&a.Actor, moment{&a.At}, &a.Route, &a.Reason)
		return a, err
	}
	return one(ctx, t, scan, `
		SELECT requested_by, requested_at, route, reason FROM revisions WHERE environment = $1 AND number = $2`, e.UID, number)
}

// RolloutOrigin is that of the transaction which has started a rollout.
func (t *Tx) RolloutOrigin(ctx context.Context, r Rollout) (v1alpha1.Origin, error) {
	return one(ctx, t, pgx.RowTo[v1alpha1.Origin], `SELECT origin FROM rollouts WHERE tenant = $1 AND number = $2`, r.Tenant, r.Number)
}

// SetDeleter notes who asks for e's teardown, unless someone has before.
func (t *Tx) SetDeleter(ctx context.Context, e Environment, author v1alpha1.Author) error {
	return t.exec(ctx, `UPDATE environments SET deleted_by = $2 WHERE uid = $1 AND deleted_at IS NULL`, e.UID, author)
}

// Deleter says who has asked for e's teardown. It is zero if nobody has.
func (t *Tx) Deleter(ctx context.Context, e Environment) (v1alpha1.Author, error) {
	return one(ctx, t, pgx.RowTo[v1alpha1.Author], `SELECT coalesce(deleted_by, '{}') FROM environments WHERE uid = $1`, e.UID)
}
