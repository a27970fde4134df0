package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

func (c *console) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve ENVIRONMENT",
		Short: "Consent to the revision that waits",
		Long: `Show who has made the revision that waits at an environment's gate, and what it
would change, and approve exactly that. If it changes meanwhile, nothing is approved.

It needs the role approver or admin, and nobody approves their own change. To look
without approving, run: stackbridge diff ENVIRONMENT --waiting --rendered`,
		Example: `  stackbridge approve prod

  # In a script, name what was reviewed
  stackbridge approve prod --revision 12 --reason "change 4711" --wait`,
		Args: arguments("ENVIRONMENT"),
	}
	number := revisionFlag(cmd, "refuse unless this is the revision that waits")
	cmd.Flags().String("reason", "", "why, for the history")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask, which it does only on a terminal")
	w := waitFlag(cmd)
	w.asked = askedForNothing
	return c.online(cmd, func(ctx context.Context, r *remote, args []string) error {
		s, err := r.statusAtGate(ctx, args[0], *number)
		if err != nil {
			return err
		}
		shown := *s.Gate.Waiting
		// The digest was read first, so it is never newer than the diff.
		if err := c.showWaiting(ctx, r, s); err != nil {
			return err
		}
		if c.canAsk() && !*yes && !c.agrees(fmt.Sprintf("Approve revision %d?", shown.Revision)) {
			return errors.New("nothing was approved")
		}
		ref, err := r.Approve(ctx, r.tenant, args[0], v1alpha1.ReviewRequest{Revision: shown.Revision, Digest: shown.Digest})
		if err != nil {
			return err
		}
		sayReviewed(c.out, ref, "approved")
		if !w.wait {
			return nil
		}
		r.sayPages(c.out, []v1alpha1.RevisionRef{ref})
		// It has not run yet, so it is judged as one that the caller has just made.
		ref.New = true
		_, err = c.await(ctx, r, *w, ref)
		return err
	})
}

const (
	resolvingPause = 250 * time.Millisecond
	// After longestResolving, a revision is reviewed with its references unpinned.
	longestResolving = time.Minute
)

// statusAtGate gives a status that has a waiting revision, which must be the one of that number unless that is 0.
func (r *remote) statusAtGate(ctx context.Context, name string, number int) (v1alpha1.EnvironmentStatus, error) {
	s, err := r.Status(ctx, r.tenant, name)
	// A revision that has only just been made is still getting its pins, which are part of what is reviewed.
	patience, cancel := context.WithTimeout(ctx, longestResolving)
	defer cancel()
	for err == nil && waitingIn(s) != nil && waitingIn(s).Resolving && wake.Pause(patience, resolvingPause) {
		s, err = r.Status(ctx, r.tenant, name)
	}
	switch w := waitingIn(s); {
	case err != nil:
	case w == nil:
		err = badInput("nothing waits at the gate of %s: revision %d is %s", qualified(r.tenant, name), s.RequestedRevision, s.Phase)
	case number != 0 && number != w.Revision:
		err = badInput("revision %d waits at the gate of %s, and not %d; review it with: %s",
			w.Revision, qualified(r.tenant, name), number, phrase.Command(r.tenant, "diff", name, "--waiting --rendered"))
	}
	return s, err
}

// showWaiting falls back on the plain diff, so that a cluster which cannot render does not keep a fix from its approval.
func (c *console) showWaiting(ctx context.Context, r *remote, s v1alpha1.EnvironmentStatus) error {
	w := *s.Gate.Waiting
	options := v1alpha1.CompareOptions{Waiting: true, From: s.ActiveRevision, To: w.Revision, Rendered: true}
	compared, unrendered := r.Compare(ctx, r.tenant, s.Name, options)
	if unrendered != nil {
		options.Rendered = false
		var err error
		if compared, err = r.Compare(ctx, r.tenant, s.Name, options); err != nil {
			return err
		}
	} else {
		unrendered = renderedFault(compared.Rendered)
	}
	base := "the first to run"
	if s.ActiveRevision != 0 {
		base = fmt.Sprint("compared with ", s.ActiveRevision)
	}
	facts := [][]string{{"Revision:", fmt.Sprintf("%d of %s, %s", w.Revision, qualified(s.Tenant, s.Name), base)}}
	if gate := describeGate(s.Gate); gate != "" {
		facts = append(facts, []string{"Gate:", gate})
	}
	facts = append(facts, waitingFacts(w)...)
	for _, loss := range compared.Losses {
		facts = append(facts, []string{"Loss:", loss})
	}
	// The diff would ask for a flag that has been given.
	compared.Losses = nil
	say(c.out, "%s\n", table(facts...))
	c.diffText(colourAuto).comparison(compared)
	switch {
	case !options.Rendered:
		say(c.err, "Warning: this is only what Flux is given, because the charts and overlays could not be rendered: %s", unrendered)
	case unrendered != nil:
		say(c.err, "Warning: %s", unrendered)
	}
	return nil
}
