package delivery

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// syncManager is the field manager of the Flux controller that applies the branch.
const syncManager = "kustomize-controller"

// Git delivers through a branch. A write is through once the branch has it, and Flux
// has applied what it fetched after that. That is our commit or a later one, which
// the live digest alone would not prove: after A, B, A it may still be the first A's.
//
// All that Git remembers can be lost. It then asks Flux once more.
type Git struct {
	flux     flux
	writer   *writer.Writer
	accounts *kube.Accounts
	// shipments holds a *shipment for each environment's UID. Passes over one environment never overlap.
	shipments sync.Map
}

// shipment follows one environment's inventory to the branch and into the cluster.
type shipment struct {
	// due holds the writes that are under way, and unfit those that are kept off the branch.
	due   map[engine.ID]dueWrite
	unfit map[engine.ID]error
	// content is what files were made from.
	content content
	files   branch.Files

	// Flux was last asked about the offer numbered asked, and has applied that numbered applied.
	asked, applied int
	// obstacle is what the later ones wait for.
	obstacle error
	// applies is what the environment's own Kustomization last applied.
	applies []string
}

type dueWrite struct {
	action engine.Action
	digest string
	// offer is the first that held the write, or 0 before there is one.
	offer int
	// misses counts the times that Flux applied the branch to no effect. The write is offered again at repeatAt.
	misses   int
	repeatAt time.Time
	// ahead is set until the spec has been written, if that cannot be left to Flux.
	ahead bool
}

// NewGit returns a Git, whose Writer the caller runs. It fills in options' Layout, MayCreate and SyncChanged.
func NewGit(live client.Client, cache client.Reader, accounts *kube.Accounts, l gitlayout.Layout, options writer.Options) *Git {
	g := &Git{flux: flux{live: live, cache: cache, layout: l}, accounts: accounts}
	options.Layout = l
	options.MayCreate = g.flux.mayCreateBranch
	options.SyncChanged = g.flux.fetchRoot
	g.writer = writer.New(options)
	return g
}

// Writer is the one writer of the branch.
func (g *Git) Writer() *writer.Writer { return g.writer }

func (g *Git) shipment(t driver.Target) *shipment {
	s, _ := g.shipments.LoadOrStore(t.Mark.Environment, &shipment{})
	return s.(*shipment)
}

// Disown implements [Delivery].
func (g *Git) Disown(t driver.Target) {
	g.shipments.Delete(t.Mark.Environment)
	g.writer.Drop(t.Namespace)
}

// Prepare implements [Delivery].
func (g *Git) Prepare(ctx context.Context, t driver.Target, inventory engine.Inventory, steps []engine.Entry) (News, error) {
	s := g.shipment(t)
	isNew, err := g.admit(ctx, t, s, steps)
	if err != nil {
		return News{}, err
	}
	s.obstacle = g.pack(ctx, t, s, inventory)
	if s.obstacle != nil {
		return News{Warning: s.obstacle.Error(), Cause: withheld.Cause(s.obstacle)}, nil //nolint:nilerr // Each due write is refused with it, which users see.
	}
	offer := writer.Request{
		Tenant: t.Tenant, Files: s.files, Due: isNew, Writing: len(steps) > 0, Finished: t.Finished, Expecting: t.InFlight > releases(steps),
		Title: titleOf(t), Detail: detailOf(t), Revision: t.Mark.Revision,
	}
	progress := g.writer.Submit(t.Namespace, offer)
	for id, w := range s.due {
		if w.offer == 0 {
			w.offer = progress.Offered
			s.due[id] = w
		}
	}

	news := News{Warning: progress.Restored}
	// A fetch could bring about one last run before the suspension has arrived.
	if s.applied < progress.Needed && !s.content.suspended {
		s.obstacle = g.goAhead(ctx, s, steps, progress.Landed)
		if s.obstacle == nil {
			s.obstacle = g.flux.follow(ctx, t, s, progress)
		}
		if s.obstacle == nil {
			s.applied = progress.Landed
		}
	}
	switch {
	case progress.Landed == progress.Offered:
		news.Commit = progress.Commit
	case progress.Err != nil:
		l := g.flux.layout
		s.obstacle = refuseDiscreetly(progress.Err, "cannot write branch %s; %s", l.Git.Branch, withheld.Advice(l.Cluster))
	case s.obstacle == nil:
		s.obstacle = awaiting("waiting to be committed")
	}
	news.Cause = withheld.Cause(s.obstacle)
	if news.Cause != "" {
		news.Warning = s.obstacle.Error()
	}
	return news, nil
}

// releases counts the steps that give Flux a release to work on.
func releases(steps []engine.Entry) (n int) {
	for _, e := range steps {
		if e.Stage == engine.StageRelease && !e.Removing {
			n++
		}
	}
	return n
}

// admit notes the writes that have become due, and reports whether one is yet to be offered.
func (g *Git) admit(ctx context.Context, t driver.Target, s *shipment, steps []engine.Entry) (isNew bool, err error) {
	if t.Deleting {
		// All files go at once, and nothing comes after that.
		return !s.content.deleting, nil
	}
	due, unfit := map[engine.ID]dueWrite{}, map[engine.ID]error{}
	for _, e := range steps {
		id := e.ID
		if e.Pending != engine.Apply && e.Pending != engine.Remove {
			continue
		}
		w := s.due[id]
		if w.action != e.Pending || w.digest != e.Digest {
			w = dueWrite{action: e.Pending, digest: e.Digest}
			if w.ahead, unfit[id], err = g.vet(ctx, t, e); err != nil {
				return false, err
			} else if unfit[id] != nil {
				continue
			}
		}
		if !w.repeatAt.IsZero() && time.Now().After(w.repeatAt) {
			w.offer = 0
			w.repeatAt = time.Time{}
		}
		due[id] = w
		isNew = isNew || w.offer == 0
	}
	s.due = due
	s.unfit = unfit
	return isNew, nil
}

// vet says why e must stay off the branch. Flux applies a folder whole or not at
// all, so one invalid object would keep out the very revision that corrects it.
// ahead is set if its spec cannot be left to Flux.
func (g *Git) vet(ctx context.Context, t driver.Target, e engine.Entry) (ahead bool, unfit, err error) {
	if e.Pending != engine.Apply {
		return false, nil, nil
	}
	want, err := wanted(e.Node)
	if err != nil {
		return false, nil, err
	}
	live, err := want.read(ctx, g.flux.live)
	if err != nil || Shielded(live) || live != nil && digestOf(live) == e.Digest {
		return false, nil, err
	}
	if stuck(live) {
		return false, refuseTerminating(e.ID, live), nil
	}
	if unfit := mayOverwrite(t, e.ID, live); unfit != nil {
		return false, unfit, nil
	}
	unfit = g.dryRun(ctx, want, live)
	if apierrors.HasStatusCause(unfit, corev1.NamespaceTerminatingCause) {
		// That is no fault of the object's.
		return false, nil, nil
	}
	if unfit != nil || live == nil {
		return false, unfit, nil
	}
	install, unfit := unfinishedInstall(ctx, g.accounts, e, live)
	return len(install) > 0 || want.needsReplacing(live, syncManager), unfit, nil
}

// dryRun tries the write that will really be made. In any other name than Flux's, the fields that want drops would stay, and could clash.
func (g *Git) dryRun(ctx context.Context, want manifest, live client.Object) error {
	c := client.NewDryRunClient(client.WithFieldOwner(g.flux.live, syncManager))
	if live != nil && want.needsReplacing(live, syncManager) {
		// A status that changes meanwhile is no fault of the spec's.
		anyVersion, _ := live.DeepCopyObject().(client.Object)
		anyVersion.SetResourceVersion("")
		return replaceSpec(ctx, c, anyVersion, want.Spec)
	}
	_, err := want.finalized().apply(ctx, c)
	return err
}

// through succeeds, once, when Flux has applied e's due write, and that has had its effect.
func (s *shipment) through(e engine.Entry, effective bool) error {
	if err := s.unfit[e.ID]; err != nil {
		return err
	}
	w := s.due[e.ID]
	switch {
	case s.underway(w):
		return s.waiting()
	case effective:
		delete(s.due, e.ID)
		return nil
	case w.repeatAt.IsZero():
		w.repeatAt = time.Now().Add(min(time.Duration(w.misses*w.misses)*time.Second, time.Minute))
		w.misses++
		s.due[e.ID] = w
	}
	return driver.Refuse(engine.Unready, "Flux has applied what it fetched, but %s is not as committed; if this lasts, run: stackbridge check", e.ID)
}

func (s *shipment) underway(w dueWrite) bool { return w.offer == 0 || w.offer > s.applied }

func (s *shipment) waiting() error {
	if s.obstacle != nil {
		return s.obstacle
	}
	return driver.Refuse(engine.Unready, "waiting for Flux to apply the branch")
}

// Deliver implements [Delivery].
func (g *Git) Deliver(ctx context.Context, t driver.Target, e engine.Entry, live client.Object) (client.Object, error) {
	direct := Direct{g.flux.live, g.accounts}
	if t.Deleting {
		return direct.Deliver(ctx, t, e, live)
	}
	if err := g.shipment(t).through(e, Shielded(live) || live != nil && digestOf(live) == e.Digest); err != nil {
		return nil, err
	}
	if Shielded(live) {
		// This is the write that Flux has skipped, and it will own these fields once the shield is off.
		return direct.deliverAs(ctx, syncManager, e, live)
	}
	// Flux leaves what others have added. This write gives the object no more than the branch has.
	want, err := wanted(e.Node)
	if err == nil && want.needsReplacing(live, syncManager) {
		err = replaceSpec(ctx, client.WithFieldOwner(g.flux.live, syncManager), live, want.Spec)
	}
	return live, err
}

// Underway implements [Delivery].
func (g *Git) Underway(ctx context.Context, t driver.Target, e engine.Entry) error {
	s := g.shipment(t)
	if e.Pending == engine.Remove {
		return s.withdrawn(t, e)
	}
	if w, admitted := s.due[e.ID]; !admitted || t.Deleting || !s.underway(w) {
		return nil
	}
	if live := g.flux.cached(ctx, t, e.ID); live != nil && live.GetDeletionTimestamp() != nil {
		return refuseTerminating(e.ID, live)
	}
	return s.waiting()
}

// withdrawn succeeds once Flux would not put e's object back.
func (s *shipment) withdrawn(t driver.Target, e engine.Entry) error {
	if !t.Deleting {
		want, err := wanted(e.Node)
		if err != nil {
			return err
		}
		// Flux may be reading another branch, or a mirror that lags.
		return s.through(e, !slices.Contains(s.applies, heldAs(want.GroupVersionKind().GroupKind(), want.Namespace, want.Name)))
	}
	if !s.content.deleting || s.obstacle != nil {
		return s.waiting()
	}
	return nil
}

func environmentOf(t driver.Target) gitlayout.Environment {
	return gitlayout.Environment{Tenant: t.Tenant, Name: t.Name, Namespace: t.Namespace}
}

func titleOf(t driver.Target) string {
	if t.Deleting {
		return fmt.Sprintf("Delete %s/%s", t.Tenant, t.Name)
	}
	return fmt.Sprintf("Release %s/%s, revision %d", t.Tenant, t.Name, t.Revision)
}

func detailOf(t driver.Target) string { return fmt.Sprintf("requested by %q", t.RequestedBy) }
