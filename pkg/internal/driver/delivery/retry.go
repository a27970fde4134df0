package delivery

import (
	"context"
	"encoding/json"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// retry asks Flux for another run on live, and updates live to the object that asks.
func (d *Driver) retry(ctx context.Context, e engine.Entry, live client.Object) error {
	token := NewToken()
	switch obj := live.(type) {
	case *helmv2.HelmRelease:
		if err := forgetInstall(ctx, d.Accounts, e, live); err != nil {
			return err
		}
		if e.Pending == engine.Redo || readiness.IgnoresDigest(obj) {
			return request(ctx, d.Live, live, token, helmv2.ForceRequestAnnotation)
		}
		return request(ctx, d.Live, live, token, helmv2.ResetRequestAnnotation)
	case *sourcev1.HelmChart:
		// The chart may be missing only from a stale index.
		repository, err := read(ctx, d.Live, obj.Spec.SourceRef.Kind, obj.Namespace, obj.Spec.SourceRef.Name)
		if err == nil && repository != nil && !readiness.SourceOf(repository).Static() {
			err = request(ctx, d.Live, repository, token)
		}
		if err != nil {
			return err
		}
	}
	return request(ctx, d.Live, live, token)
}

// NewToken gives a value for Flux's reconcile annotation.
func NewToken() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// request sets Flux's reconcile annotation to token, and so any others that must equal it.
func request(ctx context.Context, c client.Client, obj client.Object, token string, others ...string) error {
	annotations := map[string]string{meta.ReconcileRequestAnnotation: token}
	for _, name := range others {
		annotations[name] = token
	}
	return merge(ctx, c, obj, fields{"metadata": fields{"annotations": annotations}})
}

// fields is part of a JSON merge patch.
type fields map[string]any

// merge patches obj and updates it. A later apply leaves what is set this way.
func merge(ctx context.Context, c client.Client, obj client.Object, changes fields) error {
	return sendPatch(ctx, c, obj, types.MergePatchType, changes)
}

// sendPatch sends body as JSON, and updates obj.
func sendPatch(ctx context.Context, c client.Client, obj client.Object, kind types.PatchType, body any, opts ...client.PatchOption) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.Patch(ctx, obj, client.RawPatch(kind, data), opts...)
}
