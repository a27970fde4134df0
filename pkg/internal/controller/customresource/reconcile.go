package customresource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// reconcile brings the store in line with a family, and the family's statuses in line with the store.
// An error, such as a database that is away, says nothing about a resource, and leaves its status as it is.
func (r *runner) reconcile(ctx context.Context, f *family) error {
	if err := r.survey(ctx, f); err != nil {
		return err
	}
	// From here on, news for the family brings another reconcile.
	r.mirror.setPlaces(f.head, append(f.places(), f.trace(r.mirror.find)...))

	deletions := slices.ContainsFunc(f.members, (*resource).deleted)
	for _, member := range f.members {
		if err := r.finalize(ctx, f, member); err != nil {
			return fmt.Errorf("%s: %w", member, err)
		}
	}
	f.members = slices.DeleteFunc(f.members, func(member *resource) bool { return !member.finalizes() })
	if deletions {
		if err := r.survey(ctx, f); err != nil {
			return err
		}
	}
	r.findCommits(ctx, f)
	if err := r.store(ctx, f); err != nil {
		return err
	}
	for _, member := range f.members {
		if err := r.report(ctx, member, f.conditionOf(member)); err != nil {
			return fmt.Errorf("%s: %w", member, err)
		}
	}
	return nil
}

// survey reads what is stored of a family.
func (r *runner) survey(ctx context.Context, f *family) (err error) {
	f.stored, err = r.session.Survey(ctx, f.refs())
	for _, member := range f.members {
		member.stored = f.stored[member.Ref]
	}
	return err
}

// store carries out the family's plan.
func (r *runner) store(ctx context.Context, f *family) error {
	together, alone := f.plan()
	if len(together) == 0 && len(alone) == 0 {
		return nil
	}
	if len(together) > 0 {
		if err := r.apply(ctx, f, together...); err != nil {
			return err
		}
	}
	for _, member := range alone {
		if len(together) > 0 && together[0].refusal != nil && member.follows() {
			// It was written for the new Stack.
			member.refusal = together[0].refusal
		} else if err := r.apply(ctx, f, member); err != nil {
			return err
		}
	}
	return r.survey(ctx, f)
}

// apply stores all of the resources or none, and notes which on each. Consent to replace is the first one's to give.
func (r *runner) apply(ctx context.Context, f *family, resources ...*resource) error {
	request := service.ApplyRequest{
		AllowReplace: resources[0].allowsReplace(),
		ForceManager: slices.ContainsFunc(resources, (*resource).forcesManager),
		Commits:      map[service.Ref]string{},
	}
	for _, each := range resources {
		request.Files = append(request.Files, model.File{Data: each.document})
		if each.changed() {
			request.Commits[each.Ref] = each.commit
		}
	}
	_, err := r.session.Apply(ctx, request)
	if problems := revision.AsProblems(err); problems != nil {
		// A problem can quote a value, and goes into the status and an Event.
		var documents []any
		for _, file := range request.Files {
			documents = append(documents, plain.Decode(file.Data))
		}
		// It may be the stored Stack that uses a parameter as a password.
		for _, stored := range f.stored {
			documents = append(documents, plain.Decode(stored.Document))
		}
		sensitive.Known{}.Learn(documents...).Masker().Reply(&problems)
		err = invalid(problems, resources[0].Ref)
	} else if err != nil && !errors.Is(err, service.ErrFull) {
		return err
	}
	for _, each := range resources {
		each.fresh = err == nil
		each.refusal = cmp.Or(err, each.refusal)
	}
	return nil
}

// report writes a status that differs, and announces a transition.
func (r *runner) report(ctx context.Context, member *resource, v condition) error {
	status := member.statusWith(v)
	if equality.Semantic.DeepEqual(status, member.status) {
		return nil
	}
	if err := r.cluster.SetStatus(ctx, member.object, status); err != nil || !member.transition(v, status) {
		return err
	}
	eventType := corev1.EventTypeNormal
	if v.state == stalled {
		eventType = corev1.EventTypeWarning
	}
	if err := r.cluster.Announce(ctx, member.object, eventType, v.reason, v.message); err != nil {
		// A namespace that is being deleted takes none, and the status says the same.
		r.Log.Debug("cannot create an Event", "tenant", member.Tenant, "about", member.String(), "error", err)
	}
	return nil
}
