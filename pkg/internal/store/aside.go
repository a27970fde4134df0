package store

import (
	"context"
)

// SetAside replaces what e keeps out of its revisions.
func (t *Tx) SetAside(ctx context.Context, e Environment, s Opaque) error {
	return t.update(ctx, e, false, `set_aside = $2`, s)
}

// SetUndone notes that e's next revision undoes those after the given number, except for the kept ones.
func (t *Tx) SetUndone(ctx context.Context, e Environment, after int, kept []int) error {
	return t.exec(ctx, `
		UPDATE revisions SET undone_by = $2
		WHERE environment = $1 AND number > $3 AND restores = 0 AND undone_by = 0 AND number <> ALL (coalesce($4::integer[], '{}'))`,
		e.UID, e.NextRevision(), after, kept)
}
