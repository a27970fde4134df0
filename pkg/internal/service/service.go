// Package service holds the use cases that every interface shares. It checks and stores
// requests. Elsewhere it only writes a secret's value, which the database must not hold, deletes an unused claim,
// and restarts workloads.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/usage"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Clusters reaches the clusters themselves. Only DeleteClaim changes one.
type Clusters interface {
	// Adoption compares an environment's namespace with what the plan would make of it, and gives what adopting would agree to.
	// Its Reason is empty if there is nothing to adopt.
	Adoption(ctx context.Context, env store.Environment, plan engine.Plan) (*v1alpha1.Adoption, handover.Consent, error)
	// Pins reads what the components of a model are pinned to in the cluster.
	Pins(ctx context.Context, env store.Environment, resolved *model.Resolved) ([]v1alpha1.Pin, error)
	// Findings says what is wrong with an environment's active revision now.
	Findings(ctx context.Context, env store.Environment) ([]v1alpha1.Diagnosis, error)
	// LostClaims lists the volume claims that deleting an environment would delete now.
	LostClaims(ctx context.Context, env store.Environment) ([]v1alpha1.VolumeClaim, error)
	// DeleteClaim deletes an unused claim, unless something uses it after all. Then it names that.
	DeleteClaim(ctx context.Context, env store.Environment, claim v1alpha1.VolumeClaim) (usedBy string, err error)
	// Count fills the tallies of environments on one cluster. After an error, none of them is to be believed.
	Count(ctx context.Context, cluster string, tallies []*usage.Tally) error
}

// Options configure a Service.
type Options struct {
	// Timeout is that of environments that have none.
	Timeout time.Duration
	// Tenants, if there are any, are all that exist beside the default one. They may deploy to the Cluster local.
	Tenants []string
	Caps    Caps
	// Clusters may be nil, and then nothing can be adopted.
	Clusters Clusters
	// Components may be nil, and then there are no logs or restarts.
	Components Components
	// Differ may be nil, and then no diff is rendered.
	Differ Differ
	// Resolver may be nil, and then the new references of a revision that waits are resolved only when it is released.
	Resolver Resolver
	// Vaults may be nil, and then no secret can be stored.
	Vaults Vaults
	// Checker may be nil, and then only the database is checked.
	Checker Checker
	// Targets name those that get the notifications.
	Targets []string
	// AWS is set if the server uses it. Otherwise aws components are refused.
	AWS bool
	// OIDCProvider, WithoutSSM and ArtifactURL are those of [model.Settings].
	OIDCProvider string
	WithoutSSM   bool
	ArtifactURL  string
}

// Service carries out what users ask for, each through a [Session].
type Service struct {
	store   *store.Store
	options Options
	seats   logSeats
}

// New returns a Service on st.
func New(st *store.Store, options Options) *Service {
	options.Timeout = cmp.Or(options.Timeout, model.DefaultTimeout)
	return &Service{store: st, options: options}
}

func (o Options) settings() model.Settings {
	return model.Settings{Tenants: o.Tenants, OIDCProvider: o.OIDCProvider, WithoutSSM: o.WithoutSSM, ArtifactURL: o.ArtifactURL}
}

// Ready reports whether requests can be served.
func (s *Service) Ready(ctx context.Context) error { return public(s.store.Ping(ctx)) }

// Ref names a document. A Cluster has no Tenant.
type Ref struct{ Kind, Tenant, Name string }

func (r Ref) String() string { return r.Kind + "/" + r.Name }

func (r Ref) event(actor, action, detail string) store.Event {
	return store.Event{Actor: actor, Kind: r.Kind, Tenant: r.Tenant, Name: r.Name, Action: action, Detail: detail}
}

func refOf(d *model.Document) Ref { return Ref{d.Kind, d.Tenant, d.Name} }

func environmentRef(tenant, name string) Ref { return Ref{v1alpha1.KindEnvironment, tenant, name} }

// The kinds of [revision.Refusal], whose messages are meant for users. Faults in documents are [revision.Problems].
var (
	ErrNotFound  = revision.ErrNotFound
	ErrInvalid   = revision.ErrInvalid
	ErrForbidden = revision.ErrForbidden
	ErrConflict  = revision.ErrConflict
	// ErrOutOfReach is for an environment that is absent, or that a limited role does not reach. The caller may not learn which.
	ErrOutOfReach = fmt.Errorf("%w or absent", ErrForbidden)
	// ErrPruned is for a revision that there was, which a waiting client must tell from a deleted environment.
	ErrPruned = fmt.Errorf("%w any more", ErrNotFound)
	// ErrManaged is the conflict over a document of the other manager.
	ErrManaged      = fmt.Errorf("%w of managers", ErrConflict)
	ErrPrecondition = errors.New("precondition failed")
	ErrUnavailable  = errors.New("unavailable")
	// ErrFull is the conflict with a tenant's cap on environments.
	ErrFull = fmt.Errorf("%w with a cap", ErrConflict)
	// ErrVolumes is the conflict over a deletion that lacks consent to delete volume claims.
	ErrVolumes = fmt.Errorf("%w over volumes", ErrConflict)
	// ErrVolumesUnseen is for such a deletion while the cluster does not say which claims there are.
	ErrVolumesUnseen = fmt.Errorf("volumes are %w", ErrUnavailable)
	// ErrBusy is for a tenant that has too many requests of one kind under way.
	ErrBusy = errors.New("busy")
	// ErrUnfetched is for a refresh that did not get a config server's answer.
	ErrUnfetched = errors.New("not fetched")
	// ErrUnauthenticated is for a token or a sign-in that is unknown, revoked or expired.
	ErrUnauthenticated = errors.New("unauthenticated")
)

func fail(kind error, format string, args ...any) error {
	return revision.Refuse(kind, format, args...)
}

// public keeps the database's address from users.
func public(err error) error {
	if errors.Is(err, store.ErrUnavailable) {
		return fail(ErrUnavailable, "%v; try again", store.ErrUnavailable)
	}
	return err
}

// mapped gives f of each item, and nil for none.
func mapped[T, U any](items []T, f func(T) U) (all []U) {
	for _, item := range items {
		all = append(all, f(item))
	}
	return all
}

// tryMapped gives f of each item, and stops at the first error.
func tryMapped[T, U any](items []T, f func(T) (U, error)) (all []U, err error) {
	all = make([]U, len(items))
	for i, item := range items {
		if all[i], err = f(item); err != nil {
			return nil, err
		}
	}
	return all, nil
}
