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

func (p *Puller) entry(ctx context.Context, id engine.ID) (e engine.Entry, err error) {
	err = p.store.View(ctx, func(tx *store.Tx) error {
		e, err = tx.Entry(ctx, p.tenant, p.environment, id)
		return err
	})
	return e, err
}
