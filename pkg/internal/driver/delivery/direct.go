package delivery

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Direct delivers by server-side apply.
type Direct struct {
	Live     client.Client
	Accounts *kube.Accounts
}

// Prepare implements [Delivery].
func (Direct) Prepare(context.Context, driver.Target, engine.Inventory, []engine.Entry) (News, error) {
	return News{}, nil
}

// Disown implements [Delivery].
func (Direct) Disown(driver.Target) {}

// Underway implements [Delivery].
func (Direct) Underway(context.Context, driver.Target, engine.Entry) error { return nil }

// Deliver implements [Delivery].
func (d Direct) Deliver(ctx context.Context, _ driver.Target, e engine.Entry, live client.Object) (client.Object, error) {
	return d.deliverAs(ctx, render.Manager, e, live)
}

// deliverAs applies e's object in the name of a field manager.
func (d Direct) deliverAs(ctx context.Context, manager string, e engine.Entry, live client.Object) (client.Object, error) {
	c := client.WithFieldOwner(d.Live, manager)
	want, err := wanted(e.Node)
	if err != nil {
		return nil, err
	}
	if live != nil && digestOf(live) != e.Digest {
		if err := forgetInstall(ctx, d.Accounts, e, live); err != nil {
			return nil, err
		}
	}
	if live != nil {
		// Keeps an object that goes meanwhile from being made anew, unchecked.
		want.UID = live.GetUID()
		if want.needsReplacing(live, manager) {
			if err := replaceSpec(ctx, c, live, want.Spec); err != nil {
				return nil, err
			}
		}
	}
	return want.finalized().apply(ctx, c)
}

func (m manifest) apply(ctx context.Context, c client.Client) (client.Object, error) {
	obj, err := kube.New(m.Kind)
	if err != nil {
		return nil, err
	}
	obj.SetNamespace(m.Namespace)
	obj.SetName(m.Name)
	return obj, sendPatch(ctx, c, obj, types.ApplyPatchType, m, client.ForceOwnership)
}

// setsSpecBeside finds fields of the spec that an apply by the given manager would leave in place.
func setsSpecBeside(manager string) func(metav1.ManagedFieldsEntry) bool {
	return func(entry metav1.ManagedFieldsEntry) bool {
		return (entry.Manager != manager || entry.Operation != metav1.ManagedFieldsOperationApply) && setsSpec(entry)
	}
}

func setsSpec(entry metav1.ManagedFieldsEntry) bool {
	managed := managedSpec(entry)
	delete(managed, ".")
	delete(managed, "f:suspend")
	return len(managed) > 0
}

// managedSpec has the fields of the spec that a manager has set.
func managedSpec(entry metav1.ManagedFieldsEntry) map[string]json.RawMessage {
	if entry.FieldsV1 == nil {
		return nil
	}
	var managed struct {
		Spec map[string]json.RawMessage `json:"f:spec"`
	}
	_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &managed) // What cannot be read names no field.
	return managed.Spec
}

// replaceSpec gives live exactly that spec, except for a suspension.
func replaceSpec(ctx context.Context, c client.Client, live client.Object, spec json.RawMessage) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	operations := []operation{{"replace", "/spec", spec}}
	if version := live.GetResourceVersion(); version != "" {
		operations = append(operations, operation{"replace", "/metadata/resourceVersion", version})
	}
	if suspended(live) {
		operations = append(operations, operation{"add", "/spec/suspend", true})
	}
	return sendPatch(ctx, c, live, types.JSONPatchType, operations)
}
