package service

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Via returns a session whose changes have come by route. Without it, they are the server's own.
func (s *Session) Via(route v1alpha1.Route) *Session {
	return s.noting(func(origin *v1alpha1.Origin) error {
		origin.Route = route
		return nil
	})
}

// Because returns a session whose changes have that reason, unless it is empty. They are refused if it is too long.
// Every stored reason has come this way, so none has what looks like a secret.
func (s *Session) Because(reason string) *Session {
	if reason == "" {
		return s
	}
	return s.noting(func(origin *v1alpha1.Origin) error {
		if err := checkReason(reason); err != nil {
			return err
		}
		origin.Reason = sensitive.Known{}.Masker().Message(reason)
		return nil
	})
}

// noting has each edit's transaction carry what note adds to its origin.
func (s *Session) noting(note func(*v1alpha1.Origin) error) *Session {
	next := *s
	next.edit = func(ctx context.Context, tenant string, f func(*store.Tx) error) error {
		return s.edit(ctx, tenant, func(tx *store.Tx) error {
			origin := tx.Origin()
			if err := note(&origin); err != nil {
				return err
			}
			tx.SetOrigin(origin)
			return f(tx)
		})
	}
	return &next
}

// author is the caller, as of now.
func (s *Session) author(tx *store.Tx) v1alpha1.Author {
	return v1alpha1.Author{Actor: s.caller.Name, At: time.Now().UTC(), Origin: tx.Origin()}
}

func checkReason(reason string) error {
	if len(reason) > v1alpha1.MaxReasonBytes {
		return fail(ErrInvalid, "a reason has at most %d bytes", v1alpha1.MaxReasonBytes)
	}
	return nil
}
