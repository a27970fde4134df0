package store

import (
	"context"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// seal masks all that outlasts an environment, because nothing will be left to recognise its secrets by.
func (t *Tx) seal(ctx context.Context, e Environment) error {
	known, err := t.SecretsOfAllRevisions(ctx, e)
	if err != nil {
		return err
	}
	masker, err := t.sealEvents(ctx, e.Event("", "", ""), known)
	if err != nil {
		return err
	}
	if err := t.sealPeriods(ctx, e, masker); err != nil {
		return err
	}
	return t.keepHistory(ctx, e, masker)
}

func (t *Tx) sealPeriods(ctx context.Context, e Environment, masker sensitive.Masker) error {
	const own = `tenant = $1 AND stack = $2 AND uid = $3`
	images, err := all(ctx, t, pgx.RowTo[string],
		`SELECT DISTINCT jsonb_array_elements_text(`+allImages+`) FROM periods WHERE `+own, e.Tenant, e.Stack, e.UID)
	for _, image := range images {
		if masked := masker.Message(image); masked != image && err == nil {
			err = t.exec(ctx, `UPDATE periods SET ran = replace(ran::text, to_jsonb($4::text)::text, to_jsonb($5::text)::text)::jsonb
				WHERE `+own, e.Tenant, e.Stack, e.UID, image, masked)
		}
	}
	return err
}

// SealEvents masks the stored events of a document that is about to go. A value may have become a secret
// after its event was stored, and nothing will be left to tell that by.
func (t *Tx) SealEvents(ctx context.Context, kind, tenant, name string) error {
	_, err := t.sealEvents(ctx, Event{Kind: kind, Tenant: tenant, Name: name}, sensitive.Known{})
	return err
}

// sealEvents also masks the further secrets, and returns what it has masked with.
func (t *Tx) sealEvents(ctx context.Context, subject Event, further sensitive.Known) (masker sensitive.Masker, err error) {
	known, marks, err := t.secretsAround(ctx, subject)
	if err != nil {
		return masker, err
	}
	events, err := all(ctx, t, scanEvent, selectEvents+`WHERE (tenant, kind, name) = ($1, $2, $3)`,
		subject.Tenant, subject.Kind, subject.Name)
	if err != nil {
		return masker, err
	}
	var values []any
	for _, e := range events {
		values = append(values, edits.Placed(e.Changes)...)
	}
	masker = sensitive.Join(known, further).Learn(values...).Except(marks).Masker()
	for _, was := range events {
		e := was
		e.Detail = masker.Message(e.Detail)
		e.Reason = masker.Message(e.Reason)
		e.Changes = edits.Masked(e.Changes, masker)
		if reflect.DeepEqual(e, was) {
			continue
		}
		err := t.exec(ctx, `UPDATE events SET detail = $2, origin = $3, changes = $4 WHERE id = $1`, e.ID, e.Detail, e.Origin, e.Changes)
		if err != nil {
			return masker, err
		}
	}
	return masker, nil
}
