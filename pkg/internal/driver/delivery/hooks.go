package delivery

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// LimitHooks has Kubernetes end the hooks of the attempt that e waits behind, once they have run for the given time.
// A new spec cuts short Helm's wait for objects, but not that for a hook.
func (d *Driver) LimitHooks(ctx context.Context, t driver.Target, e engine.Entry, limit time.Duration) error {
	records, err := d.recordsOf(ctx, t, e.ID)
	if err != nil {
		return err
	}
	account := d.Accounts.In(t.Namespace)
	hooks, err := runningHooks(ctx, account, records)
	if err != nil || len(hooks) == 0 {
		return err
	}
	// If the earlier attempt still runs after they were read, they are its hooks.
	live, err := read(ctx, d.Live, e.ID.Kind(), t.Namespace, e.ID.Name())
	if err != nil || priorAttempt(e, live) == 0 {
		return err
	}
	seconds := max(int64(limit.Seconds()), 1)
	for _, h := range hooks {
		if h.deadline != nil && *h.deadline <= seconds {
			continue
		}
		patch := fields{"metadata": fields{"uid": h.GetUID()}, "spec": fields{"activeDeadlineSeconds": seconds}}
		if err := merge(ctx, account, h.Object, patch); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// priorAttempt is the timeout of the attempt that e waits behind, or zero if there is none.
func priorAttempt(e engine.Entry, live client.Object) time.Duration {
	// Under Git, Flux can start on a spec before its write counts as accepted.
	arrived := e.Pending == engine.Apply && live != nil && digestOf(live) == e.Digest
	if attempt := readiness.AttemptOf(live, time.Now()); attempt.Outdated || e.Pending != "" && !arrived {
		return attempt.Timeout
	}
	return 0
}

// hook is a Job or a Pod, with its activeDeadlineSeconds.
type hook struct {
	client.Object
	deadline *int64
}

// runningHooks reads those that the newest of a release's records waits for.
func runningHooks(ctx context.Context, account client.Client, records []corev1.Secret) (running []hook, err error) {
	release, err := helmstore.Latest(records)
	if err != nil || release == nil || !release.Pending() {
		return nil, err
	}
	for _, recorded := range release.HooksIn(helmstore.HookRunning) {
		named := hookObject(recorded)
		live, err := driver.Get(ctx, account, client.ObjectKeyFromObject(named), named)
		if err != nil {
			return nil, err
		}
		switch o := live.(type) {
		case *batchv1.Job:
			if readiness.JobEnd(o).Type == "" {
				running = append(running, hook{o, o.Spec.ActiveDeadlineSeconds})
			}
		case *corev1.Pod:
			if o.Status.Phase != corev1.PodSucceeded && o.Status.Phase != corev1.PodFailed {
				running = append(running, hook{o, o.Spec.ActiveDeadlineSeconds})
			}
		}
	}
	return running, nil
}

// hookObject names a recorded Job or Pod.
func hookObject(recorded helmstore.Object) client.Object {
	name := metav1.ObjectMeta{Namespace: recorded.Metadata.Namespace, Name: recorded.Metadata.Name}
	if recorded.Kind == "Pod" {
		return &corev1.Pod{ObjectMeta: name}
	}
	return &batchv1.Job{ObjectMeta: name}
}

// recordsOf lists Helm's records of a node. It has none unless it is a HelmRelease.
func (d *Driver) recordsOf(ctx context.Context, t driver.Target, id engine.ID) ([]corev1.Secret, error) {
	cached, err := read(ctx, d.Cache, id.Kind(), t.Namespace, id.Name())
	if hr, ok := cached.(*helmv2.HelmRelease); ok {
		return helmRecords(ctx, d.Accounts.In(t.Namespace), hr)
	}
	return nil, err
}

// helmRecords lists the Secrets in which Helm keeps hr's release.
func helmRecords(ctx context.Context, account client.Client, hr *helmv2.HelmRelease) ([]corev1.Secret, error) {
	var stored corev1.SecretList
	release := client.MatchingLabels{"owner": "helm", "name": helmstore.Name(hr)}
	err := account.List(ctx, &stored, client.InNamespace(hr.GetStorageNamespace()), release)
	return stored.Items, err
}
