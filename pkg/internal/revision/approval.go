package revision

import (
	"context"
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Person is the author, as the gate knows people.
func (r Reviser) Person() gate.Person { return append(gate.Person{r.author.Name}, r.author.Makers...) }

// Approval is the author's, given now.
func (r Reviser) Approval() gate.Approval {
	given := v1alpha1.Approval{By: r.author.Name, At: time.Now().UTC(), Reason: r.tx.Origin().Reason}
	return gate.Approval{Approval: given, Makers: r.author.Makers}
}

// CheckApprover refuses p's approval of a change that is their own, or that they have approved under another name.
func CheckApprover(p gate.Person, authors gate.Authors, given gate.Approvals, subject string) error {
	switch author, own := authors.Own(p); {
	case own && author == p[0]:
		return Refuse(ErrForbidden, "%s has a change of yours, and nobody approves their own; ask another approver", subject)
	case own:
		return Refuse(ErrForbidden,
			"%s has a change by %s, and one of you holds a token that goes back to the other, or to the same maker; "+
				"nobody approves their own change, so ask another approver, or reject it and have someone else make it", subject, author)
	}
	if had, found := given.Of(p); found && had.By != p[0] {
		return Refuse(ErrConflict, "%s has the approval of %s, and a token counts as whoever made it; ask another approver",
			subject, had.By)
	}
	return nil
}

// Approve adds the author's approval to rev, which waits in env, and says what it still waits for. A repeat adds nothing.
func (r Reviser) Approve(ctx context.Context, env store.Environment, rev store.Revision) (none gate.Result, err error) {
	subject := fmt.Sprintf("revision %d of %s", rev.Number, env.Name)
	if env.Gating.Rules.Approvals == 0 {
		return none, Refuse(ErrConflict, "%s needs no approval; it %s", subject, rev.Message)
	}
	if err := CheckApprover(r.Person(), rev.Authors, rev.Given, subject); err != nil {
		return none, err
	}
	if _, repeated := rev.Given.Of(r.Person()); !repeated {
		rev.Given = append(rev.Given, r.Approval())
		detail := fmt.Sprintf("revision %d, with content %s", rev.Number, env.Gating.Waiting.Digest)
		if err := r.tx.Record(ctx, env.Event(r.author.Name, "approve", detail)); err != nil {
			return none, err
		}
		err := r.Keeper().announce(ctx, env, rev, v1alpha1.NotificationApproved, "was approved by "+r.author.Name, r.tx.Origin().Reason)
		if err != nil {
			return none, err
		}
	}
	return r.Keeper().advance(ctx, env, rev)
}

// Withdraw ends the revision that waits in env as Rejected, and sets its changes aside, so that no later one takes them along.
func (r Reviser) Withdraw(ctx context.Context, env store.Environment, message string) error {
	rev, err := r.tx.Revision(ctx, env, env.Latest)
	if err != nil {
		return err
	}
	if running := env.Running(); running != 0 {
		in, err := r.InputsOf(ctx, env, rev.Number)
		if err != nil && !IsRefusal(err) {
			return err
		}
		// What cannot be set aside is still theirs when the next revision has it.
		outside := err != nil
		if !outside {
			if outside, err = r.ChangedOutside(ctx, env, in); err != nil {
				return err
			}
		}
		if outside {
			env.Gating.Authors = env.Gating.Authors.With(rev.Authors...)
		}
		undo, err := resolve.UndoUpTo(ctx, r.tx, env, running, rev.Number)
		if err != nil {
			return err
		}
		if err := resolve.SetAside(ctx, r.tx, env, aside.AfterRejection(running, undo.Fields())); err != nil {
			return err
		}
	} else {
		// With nothing to build on, the next revision has all of it again.
		env.Gating = leaving(env.Gating, rev)
	}
	if err := r.tx.EndHeld(ctx, env, rev.Number, v1alpha1.PhaseRejected, message); err != nil {
		return err
	}
	detail := phrase.Clause(fmt.Sprint("revision ", rev.Number), message)
	if err := r.tx.Record(ctx, env.Event(r.author.Name, "reject", detail)); err != nil {
		return err
	}
	if err := r.Keeper().announce(ctx, env, rev, v1alpha1.NotificationRejected, "was rejected", message); err != nil {
		return err
	}
	env.Gating = env.Gating.Rejecting(rev.Number, rev.Rules)
	_, err = r.Keeper().Advance(ctx, env)
	return err
}
