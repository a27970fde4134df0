// Package delivery is the driver for Kubernetes objects: it gets them into a
// cluster, tells how they are doing there, and takes them out again.
//
// Only the way in differs between clusters, and that is a [Delivery]. A write
// counts as accepted once the live object has it, so everything after that is shared.
package delivery

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// Delivery is a way into a cluster. No method waits: one that needs time returns
// an error, and the environment is woken when there is news.
type Delivery interface {
	// Prepare tells of the inventory as it has been stored, and of the writes that are about to be carried out.
	Prepare(ctx context.Context, t driver.Target, inventory engine.Inventory, writes []engine.Entry) (News, error)
	// Underway fails while e's due write is on its way. For a removal, that is while anything would put the object back.
	Underway(ctx context.Context, t driver.Target, e engine.Entry) error
	// Deliver brings e's object into the cluster, and returns it. live is nil while there is none.
	Deliver(ctx context.Context, t driver.Target, e engine.Entry, live client.Object) (client.Object, error)
	// Disown takes back what was last prepared, without touching what was delivered.
	Disown(t driver.Target)
}

// News is what a Delivery has to tell of an environment.
type News struct {
	// Commit holds the inventory that was offered.
	Commit string
	// Warning is for tenants, and Cause is what it withholds from them.
	Warning, Cause string
}

// Driver drives the objects of one cluster.
type Driver struct {
	// Live goes to the API server, and Cache is a watch's mirror of it.
	Live     client.Client
	Cache    client.Reader
	Delivery Delivery
	Accounts *kube.Accounts
	// Mirrors and RemovedJobs know of the contents what Cache does not.
	Mirrors     *kube.Mirrors
	RemovedJobs *kube.RemovedJobs
}

// Write carries out e's due action, and returns e as accepted or refused.
func (d *Driver) Write(ctx context.Context, t driver.Target, e engine.Entry) engine.Entry {
	receipt, err := d.write(ctx, t, e)
	if err != nil {
		return e.Refused(d.maskedRefusal(ctx, t, e.ID, driver.Refusal(err)))
	}
	return e.Accepted(receipt)
}

func (d *Driver) write(ctx context.Context, t driver.Target, e engine.Entry) (engine.Receipt, error) {
	want, err := wanted(e.Node)
	if err != nil {
		return "", err
	}
	if err := d.Delivery.Underway(ctx, t, e); err != nil {
		return "", err
	}
	live, err := want.read(ctx, d.Live)
	switch {
	case err != nil:
		return "", err
	case e.Pending == engine.Apply:
		return d.apply(ctx, t, e, want, live)
	case live == nil:
		// The next observation finds it absent.
		return e.Receipt, nil
	case e.Pending == engine.Remove:
		return e.Receipt, d.remove(ctx, t, e, live)
	}
	if err := d.retry(ctx, e, live); err != nil {
		return "", err
	}
	// The old fingerprint stays, so an edit by someone else is still found.
	return receipt{live.GetResourceVersion(), readReceipt(e.Receipt).fingerprint}.encode(), nil
}

func (d *Driver) apply(ctx context.Context, t driver.Target, e engine.Entry, want manifest, live client.Object) (engine.Receipt, error) {
	switch {
	case live == nil && want.Kind == "Namespace":
		// Only MarkNamespace creates it, because that also marks it.
		return "", driver.RefuseFor(readiness.Missing.Of(e.ID), engine.Working, "%s is missing, and will be put back", e.ID)
	case live != nil && live.GetDeletionTimestamp() != nil:
		return "", refuseTerminating(e.ID, live)
	}
	if err := mayOverwrite(t, e.ID, live); err != nil {
		return "", err
	}
	delivered, err := d.Delivery.Deliver(ctx, t, e, live)
	if err != nil {
		return "", err
	}
	return receipt{delivered.GetResourceVersion(), want.fingerprint(delivered)}.encode(), nil
}

// refuseTerminating has a write tried again. live may not be ours, and then its going wakes nobody.
func refuseTerminating(id engine.ID, live client.Object) error {
	return driver.RefuseFor(readiness.BeingDeleted.Of(id), engine.Unready, "%s", terminating(id, live))
}

func mayOverwrite(t driver.Target, id engine.ID, live client.Object) error {
	if live == nil || isOurs(live) || t.Adopting {
		return nil
	}
	return driver.Refuse(engine.Stalled, "%s exists and is not stackbridge's; delete it, or run: stackbridge adopt %s", id, t.Argument())
}

// refuseDiscreetly has a write tried again, and keeps cause from tenants. It wraps only cause's
// text, so that [driver.Refusal] takes neither a message nor a status from there.
func refuseDiscreetly(cause error, format string, args ...any) error {
	return withheld.Errorf(errors.New(cause.Error()), format, args...)
}
