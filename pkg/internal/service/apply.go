package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ApplyRequest is a set of documents to store together.
type ApplyRequest struct {
	Actor string
	// Tenant owns the documents that name none.
	Tenant string
	Files  []model.File
	// AllowReplace consents to changes that uninstall a component.
	AllowReplace bool
	// Only, if set, is the one document that the files must hold, and IfMatch the ETag that it must have had.
	Only    *Ref
	IfMatch string
}

// Apply stores all of the documents or none, and requests a revision of each environment that they change.
func (s *Service) Apply(ctx context.Context, request ApplyRequest) (*v1alpha1.ApplyResult, error) {
	bundle, problems := model.Parse(request.Tenant, request.Files...)
	if len(problems) > 0 {
		return nil, append(problems, s.further(ctx, bundle)...)
	}
	if err := checkContents(bundle, request.Only); err != nil {
		return nil, err
	}
	return edit(ctx, s, func(tx *store.Tx) (*v1alpha1.ApplyResult, error) {
		if request.Only != nil {
			if err := checkMatch(ctx, tx, *request.Only, request.IfMatch); err != nil {
				return nil, err
			}
		}
		a := &application{reviser: s.reviser(tx, request.Actor, request.AllowReplace), replaced: map[string]v1alpha1.ClusterSpec{}}
		a.result.Revisions = []v1alpha1.RevisionRef{}
		if err := a.run(ctx, bundle); err != nil {
			return nil, err
		}
		if len(a.problems) > 0 {
			return nil, a.problems
		}
		return &a.result, nil
	})
}

// further finds what else is wrong with a bundle that cannot be stored, so that users hear of all faults at once.
func (s *Service) further(ctx context.Context, bundle *model.Bundle) model.Problems {
	// Whatever cannot be looked up is reported by the next apply.
	problems, _ := view(ctx, s, func(tx *store.Tx) (model.Problems, error) {
		r := s.reviser(tx, "", false)
		return bundle.Further(func(e *model.Environment) (*model.Stack, *model.Cluster) {
			stack, _ := r.stack(ctx, stackKey{e.Tenant, e.Stack, e.StackVersion})
			cluster, _ := r.cluster(ctx, e.Cluster)
			return stack.Stack, cluster
		}, s.timeout), nil
	})
	return problems
}

func checkContents(bundle *model.Bundle, only *Ref) error {
	if only == nil {
		return nil
	}
	var refs []Ref
	for _, c := range bundle.Clusters {
		refs = append(refs, refOf(&c.Document))
	}
	for _, s := range bundle.Stacks {
		refs = append(refs, refOf(&s.Document))
	}
	for _, e := range bundle.Environments {
		refs = append(refs, refOf(&e.Document))
	}
	if len(refs) != 1 || refs[0] != *only {
		return fail(ErrInvalid, "the body must hold %s alone, with the name and tenant that the path gives", only)
	}
	return nil
}

// application is one Apply under way. It writes as it goes, and any problem undoes it all.
type application struct {
	*reviser
	result   v1alpha1.ApplyResult
	problems model.Problems
	// replaced holds the old spec of each Cluster that has changed.
	replaced map[string]v1alpha1.ClusterSpec
}

func (a *application) run(ctx context.Context, bundle *model.Bundle) error {
	for _, c := range bundle.Clusters {
		if err := a.putCluster(ctx, c); err != nil {
			return err
		}
	}
	for _, s := range bundle.Stacks {
		if err := a.putStack(ctx, s); err != nil {
			return err
		}
	}
	for _, e := range bundle.Environments {
		if err := a.putEnvironment(ctx, e); err != nil {
			return err
		}
	}
	return a.reviseOthers(ctx, bundle)
}

func (a *application) putStack(ctx context.Context, s *model.Stack) error {
	old, err := a.tx.Stack(ctx, s.Tenant, s.Name, 0)
	action, err := compare(old.Document, &s.Document, err)
	if err != nil {
		return err
	}
	version := old.Version
	if action != v1alpha1.ActionNone {
		if version, err = a.tx.AddStackVersion(ctx, s.Tenant, s.Name, s.JSON()); err != nil {
			return err
		}
	}
	a.stacks[stackKey{s.Tenant, s.Name, 0}] = stackVersion{s, version}
	a.stacks[stackKey{s.Tenant, s.Name, version}] = stackVersion{s, version}
	return a.note(ctx, &s.Document, action, version)
}

// compare says what storing d does, given the stored document and the error of reading it.
func compare(stored []byte, d *model.Document, err error) (v1alpha1.Action, error) {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return v1alpha1.ActionCreate, nil
	case bytes.Equal(stored, d.JSON()):
		return v1alpha1.ActionNone, err
	}
	return v1alpha1.ActionUpdate, err
}

func (a *application) note(ctx context.Context, d *model.Document, action v1alpha1.Action, version int) error {
	a.result.Documents = append(a.result.Documents,
		v1alpha1.AppliedDocument{Kind: d.Kind, Tenant: d.Tenant, Name: d.Name, Action: action, Version: version})
	if action == v1alpha1.ActionNone {
		return nil
	}
	detail := ""
	if version != 0 {
		detail = fmt.Sprintf("version %d", version)
	}
	return a.tx.Record(ctx, refOf(d).event(a.actor, string(action), detail))
}

func (a *application) refuse(d *model.Document, field, format string, args ...any) {
	a.problems = append(a.problems, d.Problem(field, format, args...))
}
