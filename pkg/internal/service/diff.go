package service

import (
	"context"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// DiffRequest is a set of documents to try.
type DiffRequest struct {
	// Tenant owns the documents that name none.
	Tenant   string
	Files    []model.File
	Rendered bool
}

// Diff says what applying files would do. It is a dry run that reports what would need consent, and does not refuse it.
func (s *Session) Diff(ctx context.Context, request DiffRequest) (preview v1alpha1.Preview, err error) {
	apply := ApplyRequest{Tenant: request.Tenant, Files: request.Files, AllowReplace: true, DryRun: true, viewing: true}
	bundle, err := s.admit(ctx, apply)
	if err != nil {
		return preview, err
	}
	var compared []revision.Comparison
	err = s.store.Try(ctx, tenantOf(bundle), func(ctx context.Context, tx *store.Tx) (err error) {
		if apply.restricted, err = s.mayDiff(ctx, tx, bundle); err != nil {
			return err
		}
		preview, compared, err = s.preview(ctx, tx, bundle, apply)
		return err
	})
	if errors.Is(err, store.ErrBusy) {
		err = fail(ErrUnavailable, "the diff has given way to other changes for too long; try again when they have settled")
	}
	if err == nil && request.Rendered {
		preview.Rendered, err = s.render(ctx, rendering.Request{Restricted: apply.restricted}, compared)
	}
	if err != nil {
		return v1alpha1.Preview{}, public(err)
	}
	return preview, nil
}

// mayDiff reports whether the caller is a mere viewer of the documents, and refuses one who is not even that.
func (s *Session) mayDiff(ctx context.Context, tx *store.Tx, bundle *model.Bundle) (restricted bool, _ error) {
	if deploys, err := allowed(s.checkReach(ctx, tx, v1alpha1.RoleDeployer, bundle)); deploys || err != nil {
		return false, err
	}
	if err := s.checkReach(ctx, tx, v1alpha1.RoleViewer, bundle); err != nil {
		return true, err
	}
	return true, s.checkNothingMasked(ctx, tx, bundle)
}

func (s *Session) preview(
	ctx context.Context, tx *store.Tx, bundle *model.Bundle, request ApplyRequest,
) (p v1alpha1.Preview, _ []revision.Comparison, err error) {
	managers := map[Ref]v1alpha1.Manager{}
	for _, d := range bundle.Documents() {
		if managers[refOf(d)], err = tx.Manager(ctx, d.Kind, d.Tenant, d.Name); err != nil {
			return p, nil, err
		}
	}
	stored := map[Ref]store.Environment{}
	for _, e := range bundle.Environments {
		if stored[refOf(&e.Document)], err = tx.Environment(ctx, e.Tenant, e.Name); err != nil && !errors.Is(err, store.ErrNotFound) {
			return p, nil, err
		}
	}
	result, err := s.storeAll(ctx, tx, bundle, request)
	if err != nil {
		return p, nil, err
	}
	p = v1alpha1.Preview{Documents: result.Documents, Diffs: append([]v1alpha1.Diff{}, result.Diffs...), SetAside: result.setAside}
	for i, d := range p.Documents {
		if manager := managers[Ref{d.Kind, d.Tenant, d.Name}]; manager != s.manager {
			p.Documents[i].ManagedBy = manager
		}
	}
	for _, e := range bundle.Environments {
		if fields := overridden(stored[refOf(&e.Document)], e.JSON()); len(fields) > 0 {
			p.Overrides = append(p.Overrides, v1alpha1.Overridden{
				EnvironmentRef: v1alpha1.EnvironmentRef{Tenant: e.Tenant, Name: e.Name}, Fields: fields,
			})
		}
	}
	return p, result.compared, nil
}

// overridden lists the overrides of env that would outlast a document, and that say something else than it does.
func overridden(env store.Environment, document []byte) (fields []v1alpha1.OverriddenField) {
	staying := model.Overrides(env.Overrides).UntouchedBy(env.Document, document)
	for _, o := range (model.Overrides{}).Contradicted(document, staying) {
		field := v1alpha1.OverriddenField{Override: o}
		if written := plain.At(plain.Field(plain.Decode(document), "spec"), o.Path...); written != plain.Absent {
			field.Written = plain.Encode(written)
		}
		fields = append(fields, field)
	}
	return fields
}

// checkNothingMasked refuses a viewer's documents where they meet a value that is masked for viewers.
// An expression could spell that out, and whether a document is unchanged would confirm a guess.
func (s *Session) checkNothingMasked(ctx context.Context, tx *store.Tx, bundle *model.Bundle) error {
	c := s.censor(tx)
	var refs []Ref
	for _, d := range bundle.Documents() {
		refs = append(refs, refOf(d))
	}
	for _, e := range bundle.Environments {
		refs = append(refs, Ref{v1alpha1.KindStack, e.Tenant, e.Stack})
		if s.seesSecrets(e.Tenant) {
			continue
		}
		cluster, err := tx.Cluster(ctx, e.Cluster)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if (sensitive.Known{}).Learn(plain.Decode(cluster.Document)).Any() {
			return errMasked(refOf(&e.Document))
		}
	}
	for _, ref := range refs {
		if s.seesSecrets(ref.Tenant) {
			continue
		}
		if known, err := c.document(ctx, ref); err != nil {
			return err
		} else if known.Any() {
			return errMasked(ref)
		}
	}
	return nil
}

func errMasked(ref Ref) error {
	return fail(ErrForbidden,
		"the stored documents behind %s hold a value that is masked for viewers, so this diff needs the role deployer", ref)
}
