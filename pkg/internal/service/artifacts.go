package service

import (
	"context"
	"errors"
	"strings"

	manifest "github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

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
	if !manifest.Proves(password, string(login.Receipt)) {
		return nil, errNoLogin
	}
	return p, nil
}

// Artifact returns one that is in the inventory. Those of others are refused as a wrong password is.
func (p *Puller) Artifact(ctx context.Context, tenant, environment, name string) (manifest.Artifact, error) {
	if tenant != p.tenant || environment != p.environment {
		return manifest.Artifact{}, errNoLogin
	}
	e, err := p.entry(ctx, rollout.ID(render.ArtifactKind+"/"+name))
	if errors.Is(err, store.ErrNotFound) {
		return manifest.Artifact{}, fail(ErrNotFound, "the environment has no such artifact")
	} else if err != nil {
		return manifest.Artifact{}, public(err)
	}
	objects, err := render.Served(e.Node)
	return objects.Pack(), err
}

func (p *Puller) entry(ctx context.Context, id rollout.ID) (e rollout.Entry, err error) {
	err = p.store.View(ctx, func(tx *store.Tx) error {
		e, err = tx.Entry(ctx, p.tenant, p.environment, id)
		return err
	})
	return e, err
}
