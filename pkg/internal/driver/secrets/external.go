package secrets

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// annotationAsked is new in the spec with each write. Only the generation shows which write a sync has followed.
const annotationAsked = "stackbridge.dev/asked-at"

// external is a Secret that External Secrets Operator fills. Its receipt is the ExternalSecret's UID and generation.
type external struct {
	job
	watch *Watch
}

// externalSecret is what is read of one.
type externalSecret struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              render.ExternalSecretSpec `json:"spec"`
	Status            struct {
		Conditions            []metav1.Condition `json:"conditions"`
		SyncedResourceVersion string             `json:"syncedResourceVersion"`
	} `json:"status"`
}

func (external) reads() []client.ObjectKey { return nil }

// read returns nil if there is none, or no such kind.
func (x external) read(ctx context.Context) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(render.ExternalSecret)
	if err := x.live.Get(ctx, x.key(), obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	x.watch.start(externalSecretsResource)
	return obj, nil
}

func receiptOf(obj metav1.Object) engine.Receipt {
	return engine.Receipt(fmt.Sprintf("%s/%d", obj.GetUID(), obj.GetGeneration()))
}

func (x external) observe(ctx context.Context, secret *corev1.Secret) (o engine.Observation, err error) {
	obj, err := x.read(ctx)
	switch {
	case err != nil:
		return o, err
	case obj == nil, x.entry.Removing && digestOf(obj) == "":
		return engine.Observation{Presence: engine.Absent}, nil
	case obj.GetDeletionTimestamp() != nil:
		return engine.Observation{Presence: engine.Terminating, Message: terminating(obj)}, nil
	case receiptOf(obj) != x.entry.Receipt:
		return engine.Observation{Presence: engine.Edited, Digest: digestOf(obj), Status: engine.Working}, nil
	}
	var live externalSecret
	err = json.Unmarshal(plain.Encode(obj.Object), &live)
	o = live.judge(secret, x.target.Argument())
	o.Presence = engine.Intact
	o.Digest = digestOf(obj)
	return o, err
}

// judge needs more than the condition, which names no generation, and is also true of a Secret that was not made.
func (e externalSecret) judge(secret *corev1.Secret, environment string) engine.Observation {
	ready := meta.FindStatusCondition(e.Status.Conditions, "Ready")
	lacks := func(d render.ExternalSecretData) bool { _, ok := dataOf(secret)[d.SecretKey]; return !ok }
	switch {
	case ready == nil:
		return engine.Observation{
			Status: engine.Working, NotStarted: true, Message: "External Secrets Operator has not picked this up; is it running?",
		}
	case ready.Status != metav1.ConditionTrue || ready.Reason != "SecretSynced":
		needs := e.needs(environment)
		return engine.Observation{Status: needs.Status, Message: ready.Message + "; " + needs.Message, Problem: needs.Problem}
	case !strings.HasPrefix(e.Status.SyncedResourceVersion, fmt.Sprintf("%d-", e.Generation)):
		return engine.Observation{
			Status: engine.Working, NotStarted: true, Message: "waiting for External Secrets Operator to read the store",
		}
	case slices.ContainsFunc(e.Spec.Data, lacks):
		return engine.Observation{Status: engine.Unready, Message: "waiting for External Secrets Operator to fill Secret " + e.Name}
	}
	return engine.Observation{Status: engine.Ready}
}

// needs names what is read, which the operator's message does not.
func (e externalSecret) needs(environment string) *engine.Condition {
	const cannotRead = "External Secrets Operator cannot read "
	if names := e.Annotations[render.AnnotationReads]; names != "" {
		list := "stackbridge secret list " + environment
		return lack(engine.Failing, "it needs the stored secrets "+names+"; see: "+list,
			cannotRead+names, "see which are not set, with: "+list)
	}
	var keys []string
	for _, d := range e.Spec.Data {
		keys = append(keys, d.RemoteRef.Key)
	}
	names, store := strings.Join(keys, ", "), "the store "+e.Spec.SecretStoreRef.Name
	return lack(engine.Failing, "it needs "+names+" of "+store, cannotRead+names, "see that "+store+" is ready, and has these keys")
}

var noOperator = engine.Problem{
	Reason: v1alpha1.ReasonControllerDown, Summary: "External Secrets Operator is not installed",
	Remedy: "install it, or use copyFrom or generate",
}

func (x external) apply(ctx context.Context, secret *corev1.Secret) (engine.Receipt, error) {
	live, err := x.read(ctx)
	switch {
	case err != nil:
	case live != nil && live.GetDeletionTimestamp() != nil:
		err = driver.Refuse(engine.Unready, "%s", terminating(live))
	case live != nil:
		err = x.mayOverwrite(x.Kind, live)
	case secret != nil:
		// The operator would take it over.
		err = cmp.Or(x.mayOverwrite("Secret", secret), x.mayDropGenerated(secret))
	}
	if err != nil {
		return "", err
	}
	want := &unstructured.Unstructured{}
	if err := want.UnmarshalJSON(x.entry.Spec); err != nil {
		return "", err
	}
	asked := time.Now().UTC().Format(time.RFC3339Nano)
	field := []string{"spec", "target", "template", "metadata", "annotations", annotationAsked}
	if err := unstructured.SetNestedField(want.Object, asked, field...); err != nil {
		return "", err
	}
	if live == nil {
		err = x.live.Create(ctx, want)
	} else {
		// An update, unlike an apply, also takes out what others have added to the spec.
		want.SetResourceVersion(live.GetResourceVersion())
		want.SetFinalizers(live.GetFinalizers())
		err = x.live.Update(ctx, want)
	}
	if apierrors.IsNotFound(err) && live == nil {
		err = driver.RefuseFor(noOperator, engine.Failing,
			"the cluster does not serve ExternalSecrets of %s; install External Secrets Operator", x.APIVersion)
	}
	return receiptOf(want), err
}

func (x external) remove(ctx context.Context, secret *corev1.Secret) error {
	live, err := x.read(ctx)
	switch {
	case err != nil || live != nil && digestOf(live) == "":
		return err
	case live != nil && x.entry.Retain:
		return letGo(ctx, x.live, live)
	case live != nil:
		if err := erase(ctx, x.live, live); err != nil {
			return err
		}
	}
	// The garbage collector could come after whatever takes its place.
	isOwner := func(o metav1.OwnerReference) bool { return o.Kind == x.Kind && o.Name == x.Name }
	if secret != nil && slices.ContainsFunc(secret.OwnerReferences, isOwner) {
		return erase(ctx, x.live, secret)
	}
	return nil
}
