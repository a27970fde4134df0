package kube

import (
	"context"
	"errors"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// Discreet returns a client whose errors tenants may read. What the API server says of an object stays as it is.
// Trouble on the way there, or behind it, names addresses, and so goes to the log alone.
func Discreet(c client.Client, log *slog.Logger) client.Client { return discreet{c, log} }

type discreet struct {
	client.Client
	log *slog.Logger
}

func (d discreet) withhold(ctx context.Context, err error) error {
	if err == nil || meta.IsNoMatchError(err) || aboutTheObject(err) {
		return err
	}
	if ctx.Err() == nil {
		d.log.Warn("a request to the cluster failed", "error", err)
	}
	return withheld.Errorf(err, "a request to the cluster failed; the server's log says why")
}

// aboutTheObject is false for an error of the network, of a proxy, or of something that the API server relies on, such as a webhook.
func aboutTheObject(err error) bool {
	if _, answered := errors.AsType[*apierrors.StatusError](err); !answered || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	switch apierrors.ReasonForError(err) {
	case metav1.StatusReasonInternalError, metav1.StatusReasonServiceUnavailable,
		metav1.StatusReasonServerTimeout, metav1.StatusReasonTimeout:
		return false
	default:
		return true
	}
}

func (d discreet) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	return d.withhold(ctx, d.Client.Get(ctx, key, obj, options...))
}

func (d discreet) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return d.withhold(ctx, d.Client.List(ctx, list, options...))
}

func (d discreet) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	return d.withhold(ctx, d.Client.Create(ctx, obj, options...))
}

func (d discreet) Update(ctx context.Context, obj client.Object, options ...client.UpdateOption) error {
	return d.withhold(ctx, d.Client.Update(ctx, obj, options...))
}

func (d discreet) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return d.withhold(ctx, d.Client.Patch(ctx, obj, patch, options...))
}

func (d discreet) Apply(ctx context.Context, obj runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	return d.withhold(ctx, d.Client.Apply(ctx, obj, options...))
}

func (d discreet) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	return d.withhold(ctx, d.Client.Delete(ctx, obj, options...))
}

func (d discreet) DeleteAllOf(ctx context.Context, obj client.Object, options ...client.DeleteAllOfOption) error {
	return d.withhold(ctx, d.Client.DeleteAllOf(ctx, obj, options...))
}
