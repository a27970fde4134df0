package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// seesSecrets holds for those who could deploy a value to a place where they can read it anyway.
// Whoever reads a custom resource's status is not known.
func (s *Session) seesSecrets(tenant string) bool {
	return s.manager != v1alpha1.ManagerKubernetes && s.caller.Has(v1alpha1.RoleDeployer, cmp.Or(tenant, v1alpha1.AllTenants))
}

// spares reports whether the caller sees the secrets of a document. A limited deployer can make an environment of any Stack.
func (c *censor) spares(ctx context.Context, ref Ref) bool {
	s := c.session
	switch {
	case !s.limitedTo(v1alpha1.RoleDeployer, ref.Tenant):
		return s.seesSecrets(ref.Tenant)
	case ref.Kind == v1alpha1.KindStack:
		return s.caller.AsAuthor().HasPart(v1alpha1.RoleDeployer, ref.Tenant)
	case ref.Kind != v1alpha1.KindEnvironment:
		return false
	}
	// Masking looks it up again, and reports any fault.
	env, err := c.lookUp(ctx, ref)
	if err != nil {
		return false
	}
	held, err := s.holds(ctx, c.tx, v1alpha1.RoleDeployer, env)
	return err == nil && held
}

// show is view for a reply that can hold secrets, which it masks unless the caller may see them.
// about is the document that the reply speaks of. A list of things that say whose they are needs none.
func show[T any](ctx context.Context, s *Session, about Ref, f func(*store.Tx) (T, error)) (T, error) {
	return view(ctx, s, func(tx *store.Tx) (T, error) {
		reply, err := f(tx)
		c := s.censor(tx)
		if err != nil {
			return reply, c.refusal(ctx, about, err)
		}
		return reply, c.reply(ctx, about, &reply)
	})
}

// showTenant is show for a list of things that need the role viewer in all of tenant.
func showTenant[T any](ctx context.Context, s *Session, tenant string, f func(*store.Tx) (T, error)) (none T, err error) {
	if err := s.need(v1alpha1.RoleViewer, tenant); err != nil {
		return none, err
	}
	return show(ctx, s, Ref{}, f)
}

// showReached is showTenant for a limited viewer too. f must leave out what the caller does not reach.
func showReached[T any](ctx context.Context, s *Session, tenant string, f func(*store.Tx) (T, error)) (none T, err error) {
	if err := s.needPart(v1alpha1.RoleViewer, tenant); err != nil {
		return none, err
	}
	return show(ctx, s, Ref{}, f)
}

// showEnvironment is show for a reply about one environment, which needs the role viewer for it.
func showEnvironment[T any](
	ctx context.Context, s *Session, tenant, name string, f func(*store.Tx, store.Environment) (T, error),
) (none T, err error) {
	if err := s.needFor(ctx, v1alpha1.RoleViewer, tenant, name); err != nil {
		return none, err
	}
	return show(ctx, s, environmentRef(tenant, name), func(tx *store.Tx) (T, error) {
		env, err := environment(ctx, tx, tenant, name)
		if err != nil {
			return none, err
		}
		return f(tx, env)
	})
}

// masked is show for a reply that was made outside a transaction.
func masked[T any](ctx context.Context, s *Session, about Ref, reply T, err error) (T, error) {
	if s.seesSecrets(about.Tenant) || err != nil && !revision.IsRefusal(err) {
		return reply, err
	}
	return show(ctx, s, about, func(*store.Tx) (T, error) { return reply, err })
}

// reply masks what it is given a pointer to.
func (c *censor) reply(ctx context.Context, about Ref, reply any) error {
	switch r := reply.(type) {
	case *Stored:
		return c.stored(ctx, about, r)
	case *v1alpha1.Export:
		return c.export(ctx, r)
	case **v1alpha1.EnvironmentStatus:
		return c.status(ctx, *r, *r)
	case *[]v1alpha1.EnvironmentStatus:
		return each(*r, func(status *v1alpha1.EnvironmentStatus) error { return c.status(ctx, status, status) })
	case *Deployment:
		return c.status(ctx, &r.EnvironmentStatus, r)
	case *[]Deployment:
		return each(*r, func(d *Deployment) error { return c.status(ctx, &d.EnvironmentStatus, d) })
	case *map[Ref]DocumentStatus:
		return c.survey(ctx, *r)
	case *store.Rollout:
		return c.rollout(ctx, &r.Rollout)
	case *[]v1alpha1.Rollout:
		return each(*r, func(ro *v1alpha1.Rollout) error { return c.rollout(ctx, ro) })
	case *v1alpha1.Blame:
		return c.blame(ctx, about, r)
	case *v1alpha1.EventPage:
		return each(r.Items, func(e *v1alpha1.Event) error { return c.event(ctx, e) })
	}
	if c.spares(ctx, about) {
		return nil
	}
	known, err := c.document(ctx, about)
	if changed := known.Masker().Reply(reply); changed {
		if export, ok := reply.(*v1alpha1.FluxExport); ok {
			export.Warnings = append(export.Warnings, maskWarning)
		}
	}
	return err
}

const maskWarning = "secrets are masked, so this cannot be applied; export it with the role deployer"

func each[T any](items []T, f func(*T) error) error {
	for i := range items {
		if err := f(&items[i]); err != nil {
			return err
		}
	}
	return nil
}

// refusal masks the values that a refusal quotes.
func (c *censor) refusal(ctx context.Context, about Ref, refusal error) error {
	problems, inDocuments := errors.AsType[model.Problems](refusal)
	if c.spares(ctx, about) || !inDocuments && !errors.Is(refusal, ErrConflict) {
		return refusal
	}
	known, err := c.document(ctx, about)
	if err != nil {
		return err
	}
	if inDocuments {
		known.Masker().Reply(&problems)
		return problems
	}
	if message := known.Masker().Message(refusal.Error()); message != refusal.Error() {
		return revision.Refusal{Kind: refusal, Reason: message}
	}
	return refusal
}

func (c *censor) stored(ctx context.Context, ref Ref, stored *Stored) error {
	data, err := c.text(ctx, ref, stored.JSON)
	// Guesses at a secret could be tried against a digest of the real text, and a version covers the overrides too.
	overrides := slices.Clone(c.envs[ref].Overrides)
	if !bytes.Equal(data, stored.JSON) || c.documents[ref].Masker().Reply(&overrides) {
		*stored = Stored{JSON: data, ETag: digest(data), Manager: stored.Manager}
	}
	return err
}

// text masks one version of a document.
func (c *censor) text(ctx context.Context, ref Ref, data []byte) ([]byte, error) {
	if c.spares(ctx, ref) {
		return data, nil
	}
	known, err := c.document(ctx, ref)
	return known.Learn(plain.Decode(data)).Except(c.marks[ref]).Masker().JSON(data), err
}

func (c *censor) export(ctx context.Context, export *v1alpha1.Export) error {
	var all []sensitive.Known
	digests := map[string]bool{}
	for _, step := range export.Steps {
		for i, data := range step.Documents {
			var d metav1.PartialObjectMetadata
			if err := json.Unmarshal(data, &d); err != nil {
				return err
			}
			ref := Ref{d.Kind, d.Namespace, d.Name}
			if c.spares(ctx, ref) {
				continue
			}
			shown, err := c.text(ctx, ref, data)
			if err != nil {
				return err
			}
			all = append(all, c.documents[ref])
			if !bytes.Equal(shown, data) {
				digests[digest(data)] = true
			}
			// A Stack comes before the Environments that are bound to its digest, against which guesses could be tried.
			if _, bound, _ := strings.Cut(d.Annotations[v1alpha1.AnnotationStackDigest], "@sha256:"); digests[bound] {
				shown = bytes.ReplaceAll(shown, []byte(bound), []byte(sensitive.Mask))
			}
			step.Documents[i] = shown
		}
	}
	if len(all) > 0 {
		sensitive.Join(all...).Masker().Reply(&export.Warnings)
	}
	if len(digests) > 0 {
		export.Warnings = append(export.Warnings, maskWarning)
	}
	return nil
}

// status masks whole, which is the status itself or has it as a part.
func (c *censor) status(ctx context.Context, status *v1alpha1.EnvironmentStatus, whole any) error {
	if c.spares(ctx, environmentRef(status.Tenant, status.Name)) {
		return nil
	}
	known, err := c.environment(ctx, status.Tenant, status.Name, status.RequestedRevision)
	if known.Masker().Reply(whole) && status.Cursor != "" {
		// As with an ETag, it must stand for what is shown.
		shown := *status
		shown.Cursor = ""
		shown.ObservedAt = shown.RequestedAt
		status.Cursor = digestOf(shown)[:16]
	}
	return err
}

func (c *censor) survey(ctx context.Context, survey map[Ref]DocumentStatus) error {
	mask := func(e *SurveyedEnvironment) error { return c.status(ctx, &e.EnvironmentStatus, &e.EnvironmentStatus) }
	for ref, status := range survey {
		if err := each(status.Environments, mask); err != nil {
			return err
		}
		if status.Environment.Name != "" {
			if err := mask(&status.Environment); err != nil {
				return err
			}
			survey[ref] = status
		}
	}
	return nil
}

func (c *censor) rollout(ctx context.Context, ro *v1alpha1.Rollout) error {
	if c.session.seesSecrets(ro.Tenant) {
		return nil
	}
	stack := Ref{v1alpha1.KindStack, ro.Tenant, ro.Stack}
	known, err := c.document(ctx, stack)
	if err != nil {
		return err
	}
	all := []sensitive.Known{known}
	for i, target := range ro.Targets {
		if target.Message == "" {
			continue
		}
		// The message is stored, so it can quote a value that the target has long lost.
		ref := environmentRef(ro.Tenant, target.Environment)
		if known, err = c.document(ctx, ref); err != nil {
			return err
		}
		all = append(all, known)
		if target.Phase != v1alpha1.TargetFailed {
			continue
		}
		if kept, err := c.keeps(ctx, ref, target.Revision); err != nil {
			return err
		} else if !kept {
			// Nothing is left to tell its secrets by.
			ro.Targets[i].Message = sensitive.Mask
		}
	}
	sensitive.Join(all...).Learn(plain.Of(ro.Cargo)).Except(c.marks[stack]).Masker().Reply(ro)
	return nil
}

// event masks what has come to be known as a secret since it was stored.
func (c *censor) event(ctx context.Context, e *v1alpha1.Event) (err error) {
	// An event may be older than the environment that has its name now, so no limited role spares it.
	if c.session.seesSecrets(e.Tenant) || e.Detail == "" && e.Reason == "" && len(e.Changes) == 0 {
		return nil
	}
	var known sensitive.Known
	ref := Ref{e.Kind, e.Tenant, e.Name}
	if e.Kind == v1alpha1.KindEnvironment || e.Reason != "" || len(e.Changes) > 0 {
		known, err = c.document(ctx, ref)
	}
	if len(e.Changes) > 0 {
		known = known.Learn(edits.Placed(e.Changes)...).Except(c.marks[ref])
	}
	masker := known.Masker()
	e.Detail = masker.Message(e.Detail)
	e.Reason = masker.Message(e.Reason)
	e.Changes = edits.Masked(e.Changes, masker)
	return err
}

// blame also learns from the values that are shown, some of which no revision may have.
func (c *censor) blame(ctx context.Context, ref Ref, b *v1alpha1.Blame) error {
	if c.spares(ctx, ref) {
		return nil
	}
	known, err := c.document(ctx, ref)
	var values []any
	for _, f := range b.Items {
		for _, setting := range append([]v1alpha1.Setting{f.Setting, *cmp.Or(f.SetAside, &f.Setting)}, f.Hides...) {
			values = append(values, plain.With(nil, f.Path, plain.Decode(setting.Value)))
		}
	}
	known.Learn(values...).Except(c.marks[ref]).Masker().Reply(b)
	return err
}
