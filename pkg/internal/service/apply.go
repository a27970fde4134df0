package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ApplyRequest is a set of documents to store together.
type ApplyRequest struct {
	// Tenant owns the documents that name none.
	Tenant string
	Files  []model.File
	// AllowReplace consents to changes that uninstall a component.
	AllowReplace bool
	// ForceManager becomes the manager of the documents that the other one has. Users know it as --take-over.
	ForceManager bool
	// DryRun stores nothing, and gives a diff for each environment that would get a revision.
	DryRun bool
	// Only, if set, is the one document that the files must hold, and IfMatch the ETag that it must have had.
	Only    *Ref
	IfMatch string
	// Commits has the commit behind each document that is to change. It is empty where that is not known.
	Commits map[Ref]string

	// Rendered has a dry run also render the charts and overlays that change.
	Rendered bool

	// stated names parameters whose overrides go, even if the document leaves them as they were.
	stated []string
	// viewing marks a dry run that is only looked at, for which it is enough to be a viewer.
	viewing bool
	// restricted marks such a dry run by someone who may not apply the documents.
	restricted bool
}

// Apply stores all of the documents or none, and requests a revision of each environment that they change.
func (s *Session) Apply(ctx context.Context, request ApplyRequest) (*v1alpha1.ApplyResult, error) {
	bundle, err := s.admit(ctx, request)
	if err != nil {
		return nil, err
	}
	checkManager := s.checkManager
	if request.ForceManager {
		checkManager = s.forceManager
	}
	if request.Rendered && !request.DryRun {
		return nil, errRenderedNeedsDryRun
	}
	result, err := edit(ctx, s.dryRunIf(request.DryRun), tenantOf(bundle), func(tx *store.Tx) (*applied, error) {
		if err := s.checkReach(ctx, tx, v1alpha1.RoleDeployer, bundle); err != nil {
			return nil, err
		}
		if request.Only != nil {
			if err := checkMatch(ctx, tx, *request.Only, request.IfMatch); err != nil {
				return nil, err
			}
		}
		for _, d := range bundle.Documents() {
			if err := checkManager(ctx, tx, refOf(d)); err != nil {
				return nil, err
			}
			if err := s.checkVersion(ctx, tx, d); err != nil {
				return nil, err
			}
		}
		return s.storeAll(ctx, tx, bundle, request)
	})
	if err == nil && request.Rendered {
		result.Rendered, err = s.render(ctx, rendering.Request{}, result.compared)
	}
	if err != nil {
		return nil, err
	}
	return &result.ApplyResult, nil
}

// applied is the result of an apply, with what the diffs of a dry run have compared, and what stays set aside.
type applied struct {
	v1alpha1.ApplyResult
	compared []revision.Comparison
	setAside []v1alpha1.RolledBack
}

// tenantOf gives the one tenant that a bundle changes, or else [v1alpha1.AllTenants].
func tenantOf(bundle *model.Bundle) string {
	documents := bundle.Documents()
	ofAnother := func(d *model.Document) bool { return d.Tenant != documents[0].Tenant }
	if len(documents) == 0 || len(bundle.Clusters) > 0 || slices.ContainsFunc(documents, ofAnother) {
		return v1alpha1.AllTenants
	}
	return documents[0].Tenant
}

func (s *Session) storeAll(ctx context.Context, tx *store.Tx, bundle *model.Bundle, request ApplyRequest) (*applied, error) {
	a := &applier{operation: s.operation(tx), replaced: map[string]*model.Cluster{}, request: request, bundle: bundle}
	// What follows from several documents, such as a revision, has a commit only if they share it.
	if commits := slices.Compact(slices.Collect(maps.Values(request.Commits))); len(commits) == 1 {
		origin := tx.Origin()
		origin.Commit = commits[0]
		tx.SetOrigin(origin)
	}
	a.result.Revisions = []v1alpha1.RevisionRef{}
	if err := a.run(ctx, bundle); err != nil {
		return nil, err
	}
	if len(a.problems) > 0 {
		return nil, a.problems.Capped()
	}
	if err := a.checkCaps(ctx); err != nil {
		return nil, err
	}
	return &a.result, nil
}

// admit reads the documents, if the caller may store or view each and none has a fault of its own.
func (s *Session) admit(ctx context.Context, request ApplyRequest) (*model.Bundle, error) {
	role := v1alpha1.RoleDeployer
	if request.viewing && request.DryRun {
		role = v1alpha1.RoleViewer
	}
	err := s.needSome(role)
	if request.Only != nil {
		err = s.mayWrite(role, *request.Only)
	}
	if err != nil {
		return nil, err
	}
	bundle, problems := model.Parse(request.Tenant, request.Files...)
	documents := bundle.Documents()
	for _, d := range documents {
		if err := s.mayWrite(role, refOf(d)); err != nil {
			return nil, fmt.Errorf("%s: %w", refOf(d), err)
		}
		if d.Kind != v1alpha1.KindCluster && !s.exists(d.Tenant) {
			problems = append(problems, d.Problem("metadata.namespace", noTenant, d.Tenant))
		}
	}
	if len(problems) > 0 {
		return nil, append(problems, s.furtherProblems(ctx, bundle)...).Capped()
	}
	if only := request.Only; only != nil && (len(documents) != 1 || refOf(documents[0]) != *only) {
		return nil, fail(ErrInvalid, "the body must hold %s alone, with the name and tenant that the path gives", only)
	}
	return bundle, nil
}

// furtherProblems finds what else is wrong with a bundle that cannot be stored, so that users hear of all faults at once.
func (s *Session) furtherProblems(ctx context.Context, bundle *model.Bundle) model.Problems {
	// Whatever cannot be looked up is reported by the next apply.
	problems, _ := view(ctx, s, func(tx *store.Tx) (model.Problems, error) {
		op := s.operation(tx)
		return bundle.CheckAgainst(func(e *model.Environment) (*model.Stack, *model.Cluster) {
			// A flawed document has not been authorised, and its problems can quote what it refers to.
			if !s.caller.Has(v1alpha1.RoleDeployer, e.Tenant) || !s.exists(e.Tenant) {
				return nil, nil
			}
			stack, _ := op.Stack(ctx, e.Tenant, e.Stack, e.StackVersion)
			cluster, _ := op.Cluster(ctx, e.Cluster)
			return stack.Stack, cluster
		}, s.options.Timeout), nil
	})
	return problems
}

// applier is one Apply under way. It writes as it goes, and any problem undoes it all.
type applier struct {
	operation
	request  ApplyRequest
	bundle   *model.Bundle
	result   applied
	problems revision.Problems
	// replaced holds each Cluster that has changed, as it was.
	replaced map[string]*model.Cluster
}

func (a *applier) run(ctx context.Context, bundle *model.Bundle) error {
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
	for _, e := range model.LendersFirst(bundle.Environments) {
		a.checkStackDigest(ctx, e)
		if err := a.putEnvironment(ctx, e); err != nil || a.ShouldStop(a.problems) {
			return err
		}
	}
	if err := a.putUses(ctx, bundle.Environments); err != nil {
		return err
	}
	if err := a.putStages(ctx, bundle.Environments); err != nil {
		return err
	}
	return a.reviseOthers(ctx, bundle)
}

func (a *applier) putStack(ctx context.Context, s *model.Stack) error {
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
		if err := a.tx.SetStackAuthor(ctx, s.Tenant, s.Name, version, a.authorOf(&s.Document)); err != nil {
			return err
		}
	}
	a.UseStack(s, version)
	return a.note(ctx, &s.Document, old.Document, action, version)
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

// note adds d to the result, and to the events if it differs from was.
func (a *applier) note(ctx context.Context, d *model.Document, was []byte, action v1alpha1.Action, version int) error {
	a.result.Documents = append(a.result.Documents,
		v1alpha1.AppliedDocument{Kind: d.Kind, Tenant: d.Tenant, Name: d.Name, Action: action, Version: version})
	if a.request.viewing {
		// It would lock the row of a document that stays as it is.
		return nil
	}
	if action == v1alpha1.ActionNone && d.Kind == v1alpha1.KindStack && a.session.limitedTo(v1alpha1.RoleDeployer, d.Tenant) {
		// It may not be theirs to change, and so neither to claim.
		return nil
	}
	if err := a.tx.SetManager(ctx, d.Kind, d.Tenant, d.Name, a.session.manager); err != nil || action == v1alpha1.ActionNone {
		return err
	}
	detail := ""
	if version != 0 {
		detail = fmt.Sprintf("version %d", version)
	}
	event := refOf(d).event(a.session.caller.Name, string(action), detail)
	event.Commit = a.request.Commits[refOf(d)]
	if a.request.DryRun {
		// Nobody will read it.
		return nil
	}
	if action == v1alpha1.ActionUpdate {
		event.Changes = edits.Between(was, d.JSON())
	}
	event.Documents = append(a.readersOf(d), was)
	return a.tx.Record(ctx, event)
}

// readersOf gives the documents that are stored after d, and may use one of its values as a password.
func (a *applier) readersOf(d *model.Document) (readers [][]byte) {
	if d.Kind == v1alpha1.KindCluster {
		return mapped(a.bundle.Documents(), (*model.Document).JSON)
	}
	if d.Kind == v1alpha1.KindEnvironment {
		return nil
	}
	for _, e := range a.bundle.Environments {
		if e.Tenant == d.Tenant && e.Stack == d.Name {
			readers = append(readers, e.JSON())
		}
	}
	return readers
}

func (a *applier) authorOf(d *model.Document) v1alpha1.Author {
	author := a.session.author(a.tx)
	author.Commit = a.request.Commits[refOf(d)]
	return author
}

func (a *applier) refuse(d *model.Document, field, format string, args ...any) {
	a.problems = a.problems.With(d.Problem(field, format, args...))
}
