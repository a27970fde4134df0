package web

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// Waiting is nil unless a revision waits at the gate.
func (e environment) Waiting() *v1alpha1.WaitingRevision {
	if e.Gate == nil {
		return nil
	}
	return e.Gate.Waiting
}

// LacksApprovals can be set in any phase, since a suspension is named first.
func (e environment) LacksApprovals() bool {
	return e.Waiting() != nil && len(e.Waiting().Approvals) < e.Gate.Approvals
}

// Approves reports whether the visitor has the role for that. Whether the change is their own is for the server to say.
func (e environment) Approves() bool { return e.roles[v1alpha1.RoleApprover] }

// Hotfixes reports whether there is anything for a hotfix to pass, and the visitor may make one.
func (e environment) Hotfixes() bool {
	return e.roles[v1alpha1.RoleAdmin] && (e.Suspension != nil || e.Gate != nil && e.Gate.Windows != nil && !e.Gate.Windows.Open)
}

// untilWindowsTurn is zero unless they will open or close, which changes nothing in the database.
func (e environment) untilWindowsTurn() time.Duration {
	if e.Gate == nil || e.Gate.Windows == nil {
		return 0
	}
	w := e.Gate.Windows
	return max(0, time.Until(w.OpensAt), time.Until(w.ClosesAt))
}

// waitingDiff is nil if nothing waits, which may have changed since e was read.
func waitingDiff(ctx context.Context, v *visit, e environment) (*v1alpha1.Diff, error) {
	if e.Waiting() == nil {
		return nil, nil
	}
	c, err := v.Compare(ctx, e.Tenant, e.Name, e.waitingOptions())
	if errors.Is(err, service.ErrConflict) {
		return nil, nil
	}
	return &c.Diff, err
}

func (e environment) waitingOptions() v1alpha1.CompareOptions {
	return v1alpha1.CompareOptions{Waiting: true, From: e.ActiveRevision, To: e.Waiting().Revision}
}

// decision is the use case that approves or rejects.
type decision func(*service.Session, context.Context, string, string, v1alpha1.ReviewRequest) (v1alpha1.RevisionRef, error)

func approve(ctx context.Context, _ *visit, e environment, f *form) (change, error) {
	f.Heading = "Approve the change to " + e.Name
	f.Verb = "Approve"
	f.Intro = "An approval is for exactly what is shown here, and lapses if that changes. Nobody approves their own change."
	f.Fields = []field{{Name: reasonField, Label: "Reason", Hint: "It stays in the history, with your name."}}
	decide := review(ctx, e, (*service.Session).Approve)
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		options.Rendered = true
		return decide(s, options)
	}, nil
}

func reject(ctx context.Context, _ *visit, e environment, f *form) (change, error) {
	f.Heading = "Reject the change to " + e.Name
	f.Verb = "Reject"
	f.Renders = true
	f.Intro = "This ends the revision that waits. Its changes are set aside, so later revisions leave them out."
	f.Fields = []field{{Name: reasonField, Label: "Reason", Hint: "Its authors see it, and it stays in the history."}}
	return review(ctx, e, (*service.Session).Reject), nil
}

// review shows the revision that waits, and decides on the very one that it has shown.
func review(ctx context.Context, e environment, decide decision) change {
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		if options.DryRun {
			return showWaiting(ctx, s, e, options)
		}
		var shown v1alpha1.ReviewRequest
		if _, err := fmt.Sscan(options.Expect, &shown.Revision, &shown.Digest); err != nil {
			return effect{}, model.Problems{{Message: "the form does not say which revision it has shown; look again"}}
		}
		_, err := decide(s, ctx, e.Tenant, e.Name, shown)
		return effect{}, err
	}
}

// showWaiting falls back on the plain diff, so that a cluster which cannot render does not keep a fix from its approval.
func showWaiting(ctx context.Context, s *service.Session, e environment, options v1alpha1.ChangeOptions) (effect, error) {
	w := e.Waiting()
	if w == nil {
		state := fmt.Sprintf("revision %d is %s", e.RequestedRevision, e.Phase)
		return effect{}, model.Problems{{Message: "nothing waits at the gate: " + state}}
	}
	// The digest was read first, so it is never newer than the diff.
	shown, compare := effect{Waiting: w, digest: fmt.Sprint(w.Revision, " ", w.Digest)}, e.waitingOptions()
	compare.Rendered = options.Rendered
	c, err := s.Compare(ctx, e.Tenant, e.Name, compare)
	if errors.Is(err, service.ErrUnavailable) || errors.Is(err, service.ErrBusy) {
		shown.Unrendered = err.Error()
		c, err = s.Compare(ctx, e.Tenant, e.Name, e.waitingOptions())
	}
	shown.Diffs = []v1alpha1.Diff{c.Diff}
	shown.Rendered = c.Rendered
	return shown, err
}

func hotfix(ctx context.Context, v *visit, e environment, f *form) (change, error) {
	history, err := v.History(ctx, e.Tenant, e.Name, v1alpha1.HistoryOptions{})
	of := field{Name: "revision", Label: "The change", Options: []option{{"", "The values below"}}}
	for _, r := range history.Items {
		if r.Number > e.ActiveRevision && r.Deadline.IsZero() && (r.Phase.AtGate() || r.Phase == v1alpha1.PhaseSuperseded) {
			label := fmt.Sprintf("What revision %d adds, by %s", r.Number, r.RequestedBy)
			of.Options = append(of.Options, option{strconv.Itoa(r.Number), label})
		}
	}
	f.Heading = "Hotfix " + e.Name
	f.Verb = "Let it through"
	f.Renders = true
	f.Intro = "This releases one change on top of what runs, past the windows and suspensions. " +
		"Nothing else that waits goes with it, and it still needs its approvals."
	if len(of.Options) > 1 {
		f.Fields = []field{of}
	}
	f.Fields = append(f.Fields,
		field{Name: "values", Label: "Values", Long: true, Required: len(f.Fields) == 0, Hint: "One PARAMETER=VALUE on each line."},
		field{Name: reasonField, Label: "Reason", Required: true, Hint: "Why it cannot wait. It stays in the history."}, allowReplace)
	return func(s *service.Session, options v1alpha1.ChangeOptions) (_ effect, err error) {
		request := v1alpha1.HotfixRequest{Reason: strings.TrimSpace(f.value(reasonField)), ChangeOptions: options}
		request.Revision, _ = strconv.Atoi(f.value("revision")) // Empty stands for the values.
		request.Parameters, err = assignments(f.value("values"))
		switch {
		case err != nil:
			return effect{}, fieldError{"values", err.Error()}
		case !v.posted():
			return effect{}, errUnfilled
		case (request.Revision == 0) == (len(request.Parameters) == 0):
			return effect{}, fieldError{"values", "either give values, or choose a revision"}
		case request.Reason == "":
			return effect{}, fieldError{reasonField, "say why it cannot wait"}
		}
		return effectOf(s.Hotfix(ctx, e.Tenant, e.Name, request))
	}, err
}

// assignments reads lines of PARAMETER=VALUE.
func assignments(text string) (map[string]v1alpha1.Value, error) {
	values := map[string]v1alpha1.Value{}
	for i, line := range strings.Split(text, "\n") {
		name, value, ok := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		switch {
		case name == "" && !ok:
			continue
		case name == "" || !ok:
			return nil, fmt.Errorf("line %d is not PARAMETER=VALUE", i+1)
		case values[name] != nil:
			return nil, fmt.Errorf("line %d gives %s again; keep one", i+1, name)
		}
		values[name], _ = v1alpha1.ValueOf(strings.TrimSpace(value)) // A string always encodes.
	}
	return values, nil
}

// approveRolloutPage needs no stamp: a rollout's change and its targets are fixed when it starts.
func (s *site) approveRolloutPage(ctx context.Context, v *visit) (page, error) {
	r, err := v.Rollout(ctx, v.tenant(), v.name(), "", 0)
	if err != nil {
		return page{}, err
	}
	if approves, err := v.MayRollout(ctx, v1alpha1.RoleApprover, r.Tenant, r.Ref()); !approves {
		return lacksRole(v1alpha1.RoleApprover, r.Tenant), err
	}
	f := &form{
		Heading: fmt.Sprint("Approve rollout ", r.Number), Verb: "Approve", Back: Root + "rollouts",
		Intro:  "This approves its change in each target whose revision has nothing else. The diff is that of the first one that waits.",
		Fields: []field{{Name: reasonField, Label: "Reason", Hint: "It stays in the history, with your name."}},
	}
	carried := fmt.Sprintf("It carries version %d of %s", r.Cargo.StackVersion, r.Stack)
	if r.Undoes != 0 {
		carried = fmt.Sprint("It undoes rollout ", r.Undoes)
	} else if r.Cargo.From != "" {
		carried += fmt.Sprintf(", as in revision %d of %s", r.Cargo.Revision, r.Cargo.From)
	}
	if f.Effect, err = firstWaiting(ctx, v, r); err != nil {
		return page{}, err
	}
	f.Effect.Notes = []string{carried + ", and was started by " + r.StartedBy + "."}
	for _, phase := range []v1alpha1.TargetPhase{v1alpha1.TargetWaiting, v1alpha1.TargetPending} {
		if names := r.In(phase); len(names) > 0 {
			f.Effect.Notes = append(f.Effect.Notes, fmt.Sprintf("%s: %s.", phase, strings.Join(names, ", ")))
		}
	}
	f.fill(v)
	// The address may name whichever rollout is current, so the form names the one that it shows.
	f.Expect = r.Ref()
	if !f.confirmed(v) || v.field("expect") != f.Expect {
		return f.page("rollouts", 0), nil
	}
	if _, err := v.ApproveRollout(ctx, r.Tenant, r.Ref()); err != nil {
		status, err := s.refuse(ctx, f, err)
		return f.page("rollouts", status), err
	}
	return page{redirect: f.Back}, nil
}

// firstWaiting lets one target stand for all, which get the same change.
func firstWaiting(ctx context.Context, v *visit, r v1alpha1.Rollout) (*effect, error) {
	names := r.In(v1alpha1.TargetWaiting)
	if len(names) == 0 {
		return &effect{}, nil
	}
	d, err := v.Deployment(ctx, r.Tenant, names[0])
	e := environment{Deployment: d}
	if err != nil || e.Waiting() == nil {
		return &effect{}, err
	}
	shown, err := showWaiting(ctx, v.Session, e, v1alpha1.ChangeOptions{Rendered: !v.posted()})
	return &shown, err
}
