package service

import (
	"context"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Browser is the sign-in of one browser, which only the holder of its cookie can read.
type Browser = store.Browser

// Browser reads a sign-in.
func (s *Service) Browser(ctx context.Context, id []byte) (Browser, error) {
	return within(ctx, s.store.View, func(tx *store.Tx) (Browser, error) {
		b, err := tx.Browser(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			err = fail(ErrUnauthenticated, "this browser is not signed in")
		}
		return b, err
	})
}

// AddBrowser stores a sign-in.
func (s *Service) AddBrowser(ctx context.Context, b Browser) error {
	return public(s.store.WriteAttested(ctx, func(tx *store.Tx) error { return tx.AddBrowser(ctx, b) }))
}

// RenewBrowser replaces a sign-in's tokens, unless they have been replaced since b was read.
func (s *Service) RenewBrowser(ctx context.Context, b Browser, sealed []byte) (replaced bool, err error) {
	return within(ctx, s.store.Write, func(tx *store.Tx) (bool, error) { return tx.RenewBrowser(ctx, b, sealed) })
}

// DeleteBrowser ends a sign-in, on every server.
func (s *Service) DeleteBrowser(ctx context.Context, id []byte) error {
	return public(s.store.WriteAttested(ctx, func(tx *store.Tx) error { return tx.DeleteBrowser(ctx, id) }))
}

// Change is a hint that something was stored.
type Change = store.Change

// Subscribe has f, which must not block, called with each change until cancel is. What f hears is for no user's eyes.
func (s *Service) Subscribe(f func(Change)) (cancel func()) { return s.store.Subscribe(f) }
