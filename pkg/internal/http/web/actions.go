package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// action sets up the form for something to do to an environment, and returns the change, which reads the form's values.
type action func(ctx context.Context, v *visit, e environment, f *form) (change, error)

var actions = map[string]action{
	"retry": retry, "rollback": rollback, "promote": promote, "resume": resume, "extend": extend, "delete": remove,
	"suspend": suspend, "approve": approve, "reject": reject, "hotfix": hotfix,
}

// otherRoles has the actions that are not a deployer's.
var otherRoles = map[string]v1alpha1.Role{"approve": v1alpha1.RoleApprover, "reject": v1alpha1.RoleApprover, "hotfix": v1alpha1.RoleAdmin}

var allowReplace = field{
	Name: "replace", Label: "Allow losing data, replacing a component, or removing one from a protected environment", Checkbox: true,
	Hint: "Removing any other component needs no consent. “What this does” lists each.",
}

var deleteVolumes = field{Name: "volumes", Label: "Delete its volume claims, with their data", Checkbox: true}

func notDeployer(tenant string) page { return lacksRole(v1alpha1.RoleDeployer, tenant) }

func lacksRole(role v1alpha1.Role, tenant string) page {
	return errorPage(http.StatusForbidden,
		fmt.Sprintf("this needs the role %s in tenant %s, with no limit that leaves this out", role, tenant))
}

func (s *site) actionPage(a action, role v1alpha1.Role) view {
	return func(ctx context.Context, v *visit) (page, error) {
		e, err := readEnvironment(ctx, v, "")
		if err != nil || !e.roles[role] {
			return lacksRole(role, e.Tenant), err
		}
		f := &form{Back: e.URL}
		c, err := a(ctx, v, e, f)
		if err != nil {
			return page{}, err
		}
		if f.field(reasonField) == nil {
			f.Fields = append(f.Fields, field{Name: reasonField, Label: "Reason", Hint: "Others see it in the events."})
		}
		f.fill(v)
		next := e.URL
		if f.Dangerous {
			next = Root
		}
		return s.submit(ctx, v, f, e.Name, e.Stack, next, c)
	}
}

func effectOf(result v1alpha1.ChangeResult, err error) (effect, error) {
	done := effect{Diffs: result.Diffs, Rendered: result.Rendered, digest: result.Digest}
	for _, ref := range result.Revisions {
		if ref.Awaits != "" {
			done.Notes = append(done.Notes, "The gate holds it: it "+ref.Awaits+".")
		}
		if ref.Notice != "" {
			done.Notes = append(done.Notes, ref.Notice)
		}
	}
	return done, err
}

var keepAside = field{Name: "aside", Label: "Go on without what was rolled back", Checkbox: true}

func retry(ctx context.Context, _ *visit, e environment, f *form) (change, error) {
	f.Heading = "Retry " + e.Name
	f.Verb = "Retry"
	f.Renders = true
	f.Fields = []field{allowReplace}
	f.Intro = "This releases the same documents again, with a new deadline. " +
		"What has failed gets another attempt, what was deleted or changed by hand is put back, and what is set aside comes back."
	if len(e.SetAside) > 0 {
		f.Fields = []field{keepAside, allowReplace}
	}
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		return effectOf(s.Retry(ctx, e.Tenant, e.Name, service.RetryRequest{KeepAside: f.value("aside") != "", ChangeOptions: options}))
	}, nil
}

func suspend(ctx context.Context, _ *visit, e environment, f *form) (change, error) {
	f.Heading = "Suspend " + e.Name
	f.Verb = "Suspend"
	f.Intro = "This keeps it from getting revisions and repairs. Changes are still stored, and wait. A rollback still works."
	f.Fields = []field{
		{Name: "until", Label: "Until", Hint: "How long from now, such as 2h or 3d, or a time in UTC, such as 2027-12-20 18:00."},
		{Name: reasonField, Label: "Reason", Hint: "Others see it with the suspension."},
	}
	return func(s *service.Session, options v1alpha1.ChangeOptions) (_ effect, err error) {
		request := v1alpha1.SuspendRequest{Reason: f.value(reasonField)}
		request.Environments = []string{e.Name}
		outlook := "No change goes out until it is resumed."
		if until := strings.TrimSpace(f.value("until")); until != "" {
			if request.Until, err = model.ParseFuture(until, time.Now().UTC()); err != nil {
				return effect{}, fieldError{"until", err.Error()}
			}
			outlook = "No change goes out until " + clock(request.Until) + ", when the hold ends by itself."
		}
		if options.DryRun {
			s = s.DryRun()
		}
		_, err = s.Suspend(ctx, e.Tenant, request)
		return effect{Notes: []string{outlook}}, err
	}, nil
}

func resume(ctx context.Context, _ *visit, e environment, f *form) (change, error) {
	f.Heading = "Resume " + e.Name
	f.Verb = "Resume"
	f.Renders = true
	f.Intro = "This ends one hold, and releases the stored documents if that was the last. " +
		"Ending a rollback's hold brings back the change that was rolled back, unless it has been mended."
	if len(e.Holds) > 1 {
		hold := field{Name: "hold", Label: "End", Options: []option{{"", "Your own hold, or else the newest"}}}
		for _, h := range e.Holds {
			hold.Options = append(hold.Options, option{strconv.Itoa(h.Number), fmt.Sprintf("The %s %s", h.Kind, h)})
		}
		f.Fields = append(f.Fields, hold)
	}
	if len(e.SetAside) > 0 {
		f.Fields = append(f.Fields, keepAside)
	}
	f.Fields = append(f.Fields, allowReplace)
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		request := v1alpha1.ResumeRequest{KeepAside: f.value("aside") != "", ChangeOptions: options}
		request.Environments = []string{e.Name}
		request.Hold, _ = strconv.Atoi(f.value("hold")) // Empty is the default.
		return effectOf(s.Resume(ctx, e.Tenant, request))
	}, nil
}

func rollback(ctx context.Context, v *visit, e environment, f *form) (change, error) {
	history, err := v.History(ctx, e.Tenant, e.Name, v1alpha1.HistoryOptions{})
	to := field{Name: "to", Label: "Return to", Options: []option{{"", "The last good revision"}}}
	for _, r := range history.Items {
		if !r.ReadyAt.IsZero() {
			to.Options = append(to.Options, option{strconv.Itoa(r.Number), fmt.Sprintf("Revision %d, by %s", r.Number, r.RequestedBy)})
		}
	}
	f.Heading = "Roll back " + e.Name
	f.Verb = "Roll back"
	f.Renders = true
	f.Fields = []field{to, {Name: "reason", Label: "Reason", Hint: "Others see it with the suspension."}, allowReplace}
	f.Intro = "This restores versions and values, not data. It also sets the change aside, and suspends the environment."
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		request := v1alpha1.RollbackRequest{Reason: f.value("reason"), ChangeOptions: options}
		if !f.field("to").offered() {
			return effect{}, fieldError{"to", "choose a revision that was ready"}
		}
		request.To, _ = strconv.Atoi(f.value("to")) // Empty is the default.
		return effectOf(s.Rollback(ctx, e.Tenant, e.Name, request))
	}, err
}

func extend(ctx context.Context, _ *visit, e environment, f *form) (change, error) {
	f.Heading = "Extend " + e.Name
	f.Verb = "Extend"
	f.Intro = "This puts off its expiry. It never shortens the time that is left."
	f.Fields = []field{{Name: "duration", Label: "Keep it for at least", Hint: "Such as 8h or 3d.", Value: "24h", Required: true}}
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		duration := strings.TrimSpace(f.value("duration"))
		left, err := model.ParseTTL(duration)
		switch until := time.Now().Add(left); {
		case err != nil:
			return effect{}, fieldError{"duration", err.Error()}
		case !options.DryRun:
			_, err = s.Extend(ctx, e.Tenant, e.Name, v1alpha1.ExtendRequest{Duration: v1alpha1.Duration(duration)})
			return effect{}, err
		case e.ExpiresAt.IsZero():
			return effect{}, model.Problems{{Message: "this environment does not expire"}}
		case until.Before(e.ExpiresAt):
			return effect{Notes: []string{"Nothing changes: it has until " + clock(e.ExpiresAt) + " already."}}, nil
		default:
			return effect{Notes: []string{fmt.Sprintf("It expires on %s, and no longer on %s.", clock(until), clock(e.ExpiresAt))}}, nil
		}
	}, nil
}

func remove(ctx context.Context, v *visit, e environment, f *form) (change, error) {
	f.Heading = "Delete " + e.Name
	f.Verb = "Delete " + e.Name
	f.Dangerous = true
	f.Intro = "This uninstalls its components, dependants first, and deletes the namespace " + e.Namespace +
		" if stackbridge created it. It cannot be undone."
	request := service.DeleteRequest{Tenant: e.Tenant, Name: e.Name, DryRun: true}
	_, refusal := v.DeleteEnvironment(ctx, request)
	if r, _ := errors.AsType[revision.Refusal](refusal); r.Remedy == revision.DeleteVolumes {
		f.Fields = []field{deleteVolumes}
	}
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		request.DeleteVolumes = f.value("volumes") != ""
		request.DryRun = options.DryRun
		request.Expect = options.Expect
		deletion, err := s.DeleteEnvironment(ctx, request)
		if r, _ := errors.AsType[revision.Refusal](err); r.Remedy == revision.DeleteVolumes {
			err = model.Problems{{Message: r.In(wording)}}
		}
		var d v1alpha1.Diff
		for _, p := range slices.Backward(e.Parts) {
			left := func(l v1alpha1.Leftover) bool { return l.Kind == v1alpha1.LeftoverComponent && l.Name == p.Name }
			stays := slices.ContainsFunc(e.Leftovers, left) ||
				slices.ContainsFunc(e.Handovers, func(h v1alpha1.Handover) bool { return h.Component == p.Name })
			d.Components = append(d.Components, v1alpha1.Change{Name: p.Name, Action: v1alpha1.ActionDelete, Retained: stays})
		}
		for _, claim := range deletion.Claims {
			d.Losses = append(d.Losses, "Volume claim "+contents.Name(claim, e.Namespace)+" is deleted, with its data.")
		}
		if deletion.Unseen {
			d.Losses = append(d.Losses,
				"The cluster does not say which volume claims there are. Any that it has are deleted, with their data.")
		}
		return effect{Diffs: []v1alpha1.Diff{d}, Leftovers: e.Leftovers, digest: service.DeletionDigest(deletion)}, err
	}, nil
}
