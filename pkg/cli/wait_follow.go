package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/http/web"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// waiting says whether a command waits for its revisions, and which fields it then expects them to have.
type waiting struct {
	wait  bool
	asked askedFor
	// limit is zero for a wait that only a verdict ends.
	limit time.Duration
	// began is when the command first waited.
	began time.Time
}

func waitFlag(cmd *cobra.Command) *waiting {
	w := &waiting{asked: askedIfRepeated}
	cmd.Flags().BoolVar(&w.wait, "wait", false, "wait for the verdict, and exit with it")
	limitFlag(cmd, &w.limit)
	return w
}

// follow names the revisions of a request, and waits for them if asked to.
func (c *console) follow(ctx context.Context, r *remote, w *waiting, revisions ...v1alpha1.RevisionRef) error {
	sayRevisions(c.out, revisions)
	if !w.wait {
		return nil
	}
	r.sayPages(c.out, revisions)
	_, err := c.await(ctx, r, *w, revisions...)
	return err
}

func sayRevisions(w io.Writer, revisions []v1alpha1.RevisionRef) {
	for _, ref := range revisions {
		name := qualified(ref.Tenant, ref.Environment)
		switch {
		case ref.Suspended:
			say(w, "%s: suspended, so the change is stored and waits", name)
		case ref.New:
			say(w, "%s: revision %d requested", name, ref.Revision)
		default:
			say(w, "%s: still at revision %d", name, ref.Revision)
		}
		sayRemarks(w, ref)
	}
}

// sayRemarks follows the line that names a revision.
func sayRemarks(w io.Writer, ref v1alpha1.RevisionRef) {
	for _, remark := range []string{ref.Awaits, ref.Notice} {
		if remark != "" {
			say(w, "%s: %s", qualified(ref.Tenant, ref.Environment), remark)
		}
	}
}

// sayPages links to where revisions can be watched. For many, that is the fleet.
func (r *remote) sayPages(w io.Writer, revisions []v1alpha1.RevisionRef) {
	const most = 5
	server, err := url.Parse(r.server)
	if err != nil {
		return
	}
	server.User = nil
	if len(revisions) > most {
		say(w, "Watch them at %s", server.JoinPath(web.Root))
		return
	}
	for _, ref := range revisions {
		say(w, "%s: watch it at %s", qualified(ref.Tenant, ref.Environment),
			server.JoinPath(web.EnvironmentPath(ref.Tenant, ref.Environment)))
	}
}

// maxWaits bounds the open connections. Verdicts are stored, so a wait that starts late misses none.
const maxWaits = 32

// await shows the progress of every revision to its end, even after one has failed, and returns the last status of each.
func (c *console) await(ctx context.Context, r *remote, w waiting, refs ...v1alpha1.RevisionRef) ([]v1alpha1.EnvironmentStatus, error) {
	view := c.display()
	w.began = cmp.Or(w.began, time.Now())
	statuses, verdicts := make([]v1alpha1.EnvironmentStatus, len(refs)), make([]error, len(refs))
	var waits errgroup.Group
	waits.SetLimit(maxWaits)
	for i, ref := range refs {
		waits.Go(func() error {
			title := qualified(ref.Tenant, ref.Environment)
			if ref.Suspended {
				verdicts[i] = fmt.Errorf("%s is suspended, so the change is not released until its holds end by themselves, or with: %s",
					title, phrase.Command(ref.Tenant, "resume", ref.Environment))
				return nil
			}
			ctx, timer := w.limited(ctx)
			defer timer.stop()
			status, err := r.Wait(ctx, ref, func(p client.Progress) {
				timer.start()
				ref.Revision = cmp.Or(ref.Revision, p.Status.RequestedRevision)
				view.update(title, p)
			})
			if err == nil && status.Rollback != nil {
				status.Rollback = awaitRollback(ctx, r, view, status)
			}
			statuses[i] = status
			if err != nil && timer.expired() {
				verdicts[i] = stillWaits(title, status, w.limit)
				return nil
			}
			verdicts[i] = cmp.Or(verdict(title, status, err), undoneError(title, ref, status, w.asked), notRunningError(title, ref, status))
			return nil
		})
	}
	_ = waits.Wait()
	view.close()
	sayURLs(c.out, statuses)
	return statuses, joinVerdicts(verdicts)
}

// awaitRollback sees a rollback through, so that a pipeline's next step finds the environment at rest.
func awaitRollback(ctx context.Context, r *remote, view display, s v1alpha1.EnvironmentStatus) *v1alpha1.RollbackStatus {
	rollback := *s.Rollback
	if rollback.Phase != v1alpha1.PhaseProgressing {
		return &rollback
	}
	title := qualified(s.Tenant, s.Name) + " rollback"
	ref := v1alpha1.RevisionRef{Tenant: s.Tenant, Environment: s.Name, UID: s.UID, Revision: rollback.Revision}
	if end, err := r.Wait(ctx, ref, func(p client.Progress) { view.update(title, p) }); err == nil {
		rollback.Phase = end.Phase
		rollback.Message = end.Message
		if end.Rollback != nil {
			rollback.Left = end.Rollback.Left
		}
	}
	return &rollback
}

// sayURLs follows a wait with where each environment that is Ready can be reached.
func sayURLs(w io.Writer, statuses []v1alpha1.EnvironmentStatus) {
	for _, s := range statuses {
		if s.Phase != v1alpha1.PhaseReady {
			continue
		}
		for _, url := range s.URLs {
			say(w, "%s: %s", qualified(s.Tenant, s.Name), url)
		}
		sayWarnings(w, s)
		for _, claim := range s.UnusedClaims {
			say(w, "%s: volume claim %s is unused; to delete it, run: %s", qualified(s.Tenant, s.Name), claim.Name, claim.DeleteWith)
		}
	}
}

func sayWarnings(w io.Writer, s v1alpha1.EnvironmentStatus) {
	for _, warning := range slices.Concat(s.HostWarnings, s.ObjectWarnings) {
		say(w, "%s: warning: %s", qualified(s.Tenant, s.Name), warning)
	}
}
