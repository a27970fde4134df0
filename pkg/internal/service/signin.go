package service

import (
	"context"
	"errors"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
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

// Puller is Flux, signed in for one environment. It is no [Session], and can do nothing else.
type Puller struct {
	store               *store.Store
	tenant, environment string
}

var errNoLogin = fail(ErrUnauthenticated, "this needs the login in the environment's Secret stackbridge-artifacts")

// Puller checks an environment's login. The refusal is the same whether or not there is such an environment.
func (s *Service) Puller(ctx context.Context, user, password string) (*Puller, error) {
	p := &Puller{store: s.store}
	p.tenant, p.environment, _ = strings.Cut(user, "/")
	login, err := p.entry(ctx, render.LoginID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, public(err)
	}
	if !artifact.Proves(password, string(login.Receipt)) {
		return nil, errNoLogin
	}
	return p, nil
}

// Artifact returns one that is in the inventory. Those of others are refused as a wrong password is.
func (p *Puller) Artifact(ctx context.Context, tenant, environment, name string) (artifact.Artifact, error) {
	if tenant != p.tenant || environment != p.environment {
		return artifact.Artifact{}, errNoLogin
	}
	e, err := p.entry(ctx, engine.ID(render.ArtifactKind+"/"+name))
	if errors.Is(err, store.ErrNotFound) {
		return artifact.Artifact{}, fail(ErrNotFound, "the environment has no such artifact")
	} else if err != nil {
		return artifact.Artifact{}, public(err)
	}
	objects, err := render.Served(e.Node)
	return objects.Pack(), err
}

func (p *Puller) entry(ctx context.Context, id engine.ID) (engine.Entry, error) {
	return store.Read(ctx, p.store, func(tx *store.Tx) (engine.Entry, error) { return tx.Entry(ctx, p.tenant, p.environment, id) })
}
