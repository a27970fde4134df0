// Package secrets is the driver for secret components, and keeps stored secrets where there is no AWS.
//
// It writes to the cluster directly under either delivery. Values pass through it and go
// nowhere else: it caches none, and its receipts and messages hold none.
package secrets

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Driver drives the secrets of one cluster. It reads them from the API server each time, so every observation is fresh.
type Driver struct {
	Live client.Client
	// Namespaces is a mirror of those.
	Namespaces client.Reader
	Watch      *Watch
}

// maker is one way to make a Secret.
type maker interface {
	// reads names the Secrets that its content depends on, beside its own.
	reads() []client.ObjectKey
	observe(ctx context.Context, secret *corev1.Secret) (engine.Observation, error)
	apply(ctx context.Context, secret *corev1.Secret) (engine.Receipt, error)
	remove(ctx context.Context, secret *corev1.Secret) error
}

// job is one entry, as it was rendered.
type job struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	live   client.Client
	target driver.Target
	entry  engine.Entry
}

func (j job) key() client.ObjectKey { return client.ObjectKey{Namespace: j.Namespace, Name: j.Name} }

func (d *Driver) job(t driver.Target, e engine.Entry) (job, maker, error) {
	j := job{live: d.Live, target: t, entry: e}
	if err := json.Unmarshal(e.Spec, &j); err != nil {
		return j, nil, fmt.Errorf("reading the stored %s: %w", e.ID, err)
	}
	if j.Kind == render.ExternalSecret.Kind {
		return j, external{j, d.Watch}, nil
	}
	r := &recipe{job: j}
	if err := json.Unmarshal(e.Spec, r); err != nil || r.Spec.Registry == "" {
		return j, r, err
	}
	return j, login{r}, nil
}

// Observe tells how each entry is doing, and has the environment woken when that may change.
func (d *Driver) Observe(ctx context.Context, t driver.Target, entries []engine.Entry, _ driver.Fresh) (engine.Observations, error) {
	observed := engine.Observations{}
	var followed []client.ObjectKey
	for _, e := range entries {
		j, m, err := d.job(t, e)
		if err != nil {
			return nil, err
		}
		// Following comes before reading, so that no change falls between.
		keys := append(m.reads(), j.key())
		d.Watch.add(t.Namespace, keys)
		o, err := d.observe(ctx, j, m)
		switch {
		case untouched(e, err):
			o = engine.Observation{Presence: engine.Absent}
		case apierrors.IsForbidden(err):
			// A missing permission must not keep the rest from its verdict.
			o = engine.Observation{Message: explained(e, err).Error()}
		case err != nil:
			return nil, err
		}
		o.Receipt = e.Receipt
		o.Fresh = true
		observed[e.ID] = o
		if !e.Removing || o.Presence != engine.Absent {
			followed = append(followed, keys...)
		}
	}
	d.Watch.set(t.Namespace, followed)
	return observed, nil
}

// untouched reports whether e is to go, and the server never had the permission to make it.
func untouched(e engine.Entry, err error) bool {
	return e.Removing && e.Receipt == "" && apierrors.IsForbidden(err)
}

func (d *Driver) observe(ctx context.Context, j job, m maker) (o engine.Observation, err error) {
	secret, err := read(ctx, d.Live, j.key())
	if err != nil {
		return o, err
	}
	d.Watch.start(secretsResource)
	if o, err = m.observe(ctx, secret); err != nil || secret == nil {
		return o, err
	}
	ns, err := driver.Namespace(ctx, d.Namespaces, j.Namespace)
	o.Objects = []string{"Secret/" + j.Name}
	if ns != nil {
		o.SourceRevision = fingerprint(ns, secret.Data)
	}
	return o, err
}

// fingerprint stands for data. Its key is only in the cluster, so the database is no help in guessing a value.
func fingerprint(ns *corev1.Namespace, data values) string {
	mac := hmac.New(sha256.New, []byte(ns.UID))
	_ = json.NewEncoder(mac).Encode(data) // A map of bytes always encodes, in order.
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// Write carries out e's due action, and returns e as accepted or refused.
func (d *Driver) Write(ctx context.Context, t driver.Target, e engine.Entry) engine.Entry {
	receipt, err := d.write(ctx, t, e)
	if err != nil && !untouched(e, err) {
		return e.Refused(driver.Refusal(explained(e, err)))
	}
	return e.Accepted(receipt)
}

func (d *Driver) write(ctx context.Context, t driver.Target, e engine.Entry) (engine.Receipt, error) {
	j, m, err := d.job(t, e)
	if err != nil {
		return "", err
	}
	secret, err := read(ctx, d.Live, j.key())
	switch {
	case err != nil:
		return "", err
	case e.Pending == engine.Remove:
		return e.Receipt, client.IgnoreNotFound(m.remove(ctx, secret))
	case secret != nil && secret.DeletionTimestamp != nil:
		return "", driver.Refuse(engine.Unready, "%s", terminating(secret))
	}
	return m.apply(ctx, secret)
}

// mayOverwrite refuses an object of somebody else's. Once the node has been written, its name is ours, so a Secret can be restored by hand.
func (j job) mayOverwrite(kind string, live metav1.Object) error {
	if marked(live) || j.entry.Receipt != "" || j.target.Adopting {
		return nil
	}
	object, remedy := kind+"/"+j.Name, "delete it, or run: stackbridge adopt "+j.target.Argument()
	problem := engine.Problem{Reason: v1alpha1.ReasonRejected, Summary: object + " is somebody else's", Remedy: remedy}
	return driver.RefuseFor(problem, engine.Stalled, "%s exists and is not stackbridge's; %s", object, remedy)
}

// Foreign lists the Secrets that a plan would overwrite, and that stackbridge did not make.
func Foreign(ctx context.Context, live client.Reader, plan engine.Plan, inventory engine.Inventory) (ids []string, err error) {
	for _, n := range plan.Nodes {
		var j job
		if n.Kind != nodekind.Secret || inventory[n.ID].Receipt != "" || json.Unmarshal(n.Spec, &j) != nil {
			continue
		}
		secret, err := read(ctx, live, j.key())
		if err != nil {
			return nil, err
		}
		if secret != nil && !marked(secret) {
			ids = append(ids, "Secret/"+j.Name)
		}
	}
	return ids, nil
}
