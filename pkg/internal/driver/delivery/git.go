package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// syncManager is the field manager of the Flux controller that applies the branch.
const syncManager = "kustomize-controller"

// Git delivers through a branch. A write is accepted once the branch has it, and Flux
// has applied what it fetched after that. That is our commit or a later one, which
// the live digest alone would not prove: after A, B, A it may still be the first A's.
//
// All that Git remembers can be lost. It then asks Flux once more.
type Git struct {
	flux     flux
	writer   *writer.Writer
	accounts *kube.Accounts
	// states holds a *gitState for each environment's UID. Reconciles of one environment never overlap.
	states sync.Map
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

func (g *Git) state(t driver.Target) *gitState {
	s, _ := g.states.LoadOrStore(t.Mark.Environment, &gitState{})
	return s.(*gitState)
}

// Disown implements [Delivery].
func (g *Git) Disown(t driver.Target) {
	g.states.Delete(t.Mark.Environment)
	g.writer.Drop(t.Namespace)
}

// Prepare implements [Delivery].
func (g *Git) Prepare(ctx context.Context, t driver.Target, inventory engine.Inventory, steps []engine.Entry) (News, error) {
	s := g.state(t)
	due, err := g.admit(ctx, t, s, steps)
	if err != nil {
		return News{}, err
	}
	s.blocked = g.updateFiles(ctx, t, s, inventory)
	if s.blocked != nil {
		//nolint:nilerr // Each pending write is refused with it, which users see.
		return News{Warning: s.blocked.Error(), Cause: withheld.Cause(s.blocked)}, nil
	}
	verb, subject := titleOf(t)
	progress := g.writer.Submit(t.Namespace, writer.Request{
		Tenant: t.Tenant, Files: s.files, Due: due, Writing: len(steps) > 0, Finished: t.Finished, Expecting: t.InFlight > releases(steps),
		Verb: verb, Subject: subject, Detail: fmt.Sprintf("requested by %q", t.RequestedBy), Revision: t.Mark.Revision,
	})
	s.submitted(progress.Submitted)
	s.blocked = g.advance(ctx, t, s, steps, progress)

	news := News{Warning: progress.Restored}
	switch {
	case progress.Landed == progress.Submitted:
		news.Commit = progress.Commit
	case progress.Err != nil:
		l := g.flux.layout
		s.blocked = refuseDiscreetly(progress.Err, "cannot write branch %s; %s", l.Git.Branch, withheld.Advice(l.Cluster))
	case s.blocked == nil:
		// That is no fault, and the commit wakes the environment.
		s.blocked = driver.Refuse(engine.Working, "waiting to be committed")
	}
	news.Cause = withheld.Cause(s.blocked)
	if news.Cause != "" {
		news.Warning = s.blocked.Error()
	}
	return news, nil
}

// advance takes the environment toward syncDone, and says what it waits for.
func (g *Git) advance(ctx context.Context, t driver.Target, s *gitState, steps []engine.Entry, progress writer.Progress) error {
	if phase := s.phase(progress); phase == syncDone || phase == syncSuspended {
		return nil
	}
	for _, e := range steps {
		if w := s.writes[e.ID]; w != nil && w.ahead && w.request <= progress.Landed {
			if err := g.writeAhead(ctx, e); err != nil {
				return err
			}
			w.ahead = false
		}
	}
	follow := g.flux.follow
	if t.Deleting {
		follow = g.flux.removeSync
	}
	if err := follow(ctx, t, s, progress); err != nil {
		return err
	}
	s.applied = progress.Landed
	return nil
}

// writeAhead writes a spec that Flux's own apply would get wrong, or would have Helm upgrade where it must install.
// That comes after the branch has it and before Flux is asked to fetch, so Helm never sees anything else.
func (g *Git) writeAhead(ctx context.Context, e engine.Entry) error {
	want, err := wanted(e.Node)
	if err != nil {
		return err
	}
	live, err := want.read(ctx, g.flux.live)
	if err != nil || live == nil || digestOf(live) == e.Digest {
		return err
	}
	if err := forgetInstall(ctx, g.accounts, e, live); err != nil {
		return err
	}
	// Flux takes over what was written in its name, and so can drop those fields later.
	return replaceSpec(ctx, client.WithFieldOwner(g.flux.live, syncManager), live, want.Spec)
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

// admit brings s.writes in line with the steps, and reports whether one is yet to be submitted.
func (g *Git) admit(ctx context.Context, t driver.Target, s *gitState, steps []engine.Entry) (due bool, err error) {
	if t.Deleting {
		// All files go at once, and nothing comes after that.
		return !s.content.deleting, nil
	}
	writes, rejected := map[engine.ID]*gitWrite{}, map[engine.ID]error{}
	for _, e := range steps {
		if e.Pending != engine.Apply && e.Pending != engine.Remove {
			continue
		}
		w := s.writes[e.ID]
		if w == nil || w.action != e.Pending || w.digest != e.Digest {
			w = &gitWrite{action: e.Pending, digest: e.Digest}
			if w.ahead, rejected[e.ID], err = g.vet(ctx, t, e); err != nil {
				return false, err
			} else if rejected[e.ID] != nil {
				continue
			}
		}
		w.repeatIfDue(time.Now())
		writes[e.ID] = w
		due = due || w.request == 0
	}
	s.writes = writes
	s.rejected = rejected
	return due, nil
}

// vet says why e must stay off the branch. Flux applies a folder whole or not at
// all, so one invalid object would keep out the very revision that corrects it.
// ahead is set if its spec cannot be left to Flux.
func (g *Git) vet(ctx context.Context, t driver.Target, e engine.Entry) (ahead bool, rejection, err error) {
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
	if rejection := mayOverwrite(t, e.ID, live); rejection != nil {
		return false, rejection, nil
	}
	rejection = g.dryRun(ctx, want, live)
	if apierrors.HasStatusCause(rejection, corev1.NamespaceTerminatingCause) {
		// That is no fault of the object's.
		return false, nil, nil
	}
	if rejection != nil || live == nil {
		return false, rejection, nil
	}
	install, rejection := unfinishedInstall(ctx, g.accounts, e, live)
	return len(install) > 0 || want.needsReplacing(live, syncManager), rejection, nil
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

// Deliver implements [Delivery].
func (g *Git) Deliver(ctx context.Context, t driver.Target, e engine.Entry, live client.Object) (client.Object, error) {
	direct := Direct{g.flux.live, g.accounts}
	if t.Deleting {
		return direct.Deliver(ctx, t, e, live)
	}
	s := g.state(t)
	if err := s.awaitApplied(e.ID); err != nil {
		return nil, err
	}
	if !Shielded(live) && (live == nil || digestOf(live) != e.Digest) {
		return nil, s.missed(e.ID, time.Now())
	}
	delete(s.writes, e.ID)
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
	s := g.state(t)
	if e.Pending == engine.Remove {
		return awaitRemoval(t, s, e)
	}
	if phase := s.phaseOf(e.ID); t.Deleting || phase == writeUntracked || phase == writeApplied {
		return nil
	}
	if live := g.flux.cached(ctx, t, e.ID); live != nil && live.GetDeletionTimestamp() != nil {
		return refuseTerminating(e.ID, live)
	}
	return s.waiting()
}

// awaitRemoval succeeds once Flux would not put e's object back.
func awaitRemoval(t driver.Target, s *gitState, e engine.Entry) error {
	if t.Deleting {
		if !s.content.deleting {
			return s.waiting()
		}
		return s.blocked
	}
	want, err := wanted(e.Node)
	if err = cmp.Or(err, s.awaitApplied(e.ID)); err != nil {
		return err
	}
	// Flux may be reading another branch, or a mirror that lags.
	if slices.Contains(s.appliedObjects, inventoryID(want.GroupVersionKind().GroupKind(), want.Namespace, want.Name)) {
		return s.missed(e.ID, time.Now())
	}
	delete(s.writes, e.ID)
	return nil
}

func environmentOf(t driver.Target) gitlayout.Environment {
	return gitlayout.Environment{Tenant: t.Tenant, Name: t.Name, Namespace: t.Namespace}
}

func titleOf(t driver.Target) (verb, subject string) {
	if t.Deleting {
		return "Delete", t.Tenant + "/" + t.Name
	}
	return "Release", fmt.Sprintf("%s/%s, revision %d", t.Tenant, t.Name, t.Revision)
}
