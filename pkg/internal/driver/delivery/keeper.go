package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// policyTimeout is how long Kubernetes has to see a StatefulSet's new policy.
	policyTimeout = 5 * time.Second
	// resourcesAtMost limits the look at one CRD's resources.
	resourcesAtMost = 500
)

// Keeper keeps Flux from deleting what an environment's components have deployed. Each method can be repeated.
type Keeper struct {
	client    client.Client
	namespace string
	seen      func(v1alpha1.Object) metav1.Object
}

// NewKeeper returns one that acts as the ServiceAccount of the environment in a namespace.
func NewKeeper(accounts *kube.Accounts, namespace string) Keeper {
	return Keeper{accounts.In(namespace), namespace, func(v1alpha1.Object) metav1.Object { return nil }}
}

// Knowing returns a Keeper that does not read an object of which seen has a current copy. seen may be out of date, or return nil.
func (k Keeper) Knowing(seen func(v1alpha1.Object) metav1.Object) Keeper {
	k.seen = seen
	return k
}

// Keep annotates an object, and reports whether it has. One that is gone, or that its author keeps, is left alone.
func (k Keeper) Keep(ctx context.Context, h contents.Held) (bool, error) {
	if seen := k.seen(h.Object); seen != nil && !contents.KeptByAuthor(seen, h.Release) {
		if current, err := k.annotateAsSeen(ctx, h.Object, seen, contents.KeepAnnotations()); current {
			return true, err
		}
	}
	live, err := k.read(ctx, h.Object)
	if live == nil || contents.KeptByAuthor(live, h.Release) {
		return false, err
	}
	return true, k.annotate(ctx, live, contents.KeepAnnotations())
}

// Unkeep takes back what Keep has added.
func (k Keeper) Unkeep(ctx context.Context, o v1alpha1.Object) error {
	if seen := k.seen(o); seen != nil && contents.Kept(seen) {
		if current, err := k.annotateAsSeen(ctx, o, seen, nil); current {
			return err
		}
	}
	live, err := k.read(ctx, o)
	if live == nil || !contents.Kept(live) {
		return err
	}
	return k.annotate(ctx, live, nil)
}

// Drop deletes a kept object that its release no longer has, and leaves the claims that it owns.
// others are the objects that releases still have.
func (k Keeper) Drop(ctx context.Context, h contents.Held, owned []v1alpha1.VolumeClaim, others []v1alpha1.Object) error {
	live, err := k.read(ctx, h.Object)
	if live == nil || !contents.Kept(live) {
		return err
	}
	// An inventory can name a cluster-scoped object with any namespace, or none.
	renamed := live.Namespace == "" && slices.ContainsFunc(others, func(o v1alpha1.Object) bool {
		return o.Group == h.Group && o.Kind == h.Kind && o.Name == h.Name
	})
	if renamed || !contents.AppliedBy(live, k.namespace, h.Release) {
		return k.annotate(ctx, live, nil)
	}
	if len(owned) > 0 {
		return k.dropOwner(ctx, live, owned)
	}
	return k.delete(ctx, live)
}

// dropOwner deletes a StatefulSet whose policy is to delete its claims.
func (k Keeper) dropOwner(ctx context.Context, set *metav1.PartialObjectMetadata, owned []v1alpha1.VolumeClaim) error {
	retain := appsv1.RetainPersistentVolumeClaimRetentionPolicyType
	policy := fields{"persistentVolumeClaimRetentionPolicy": fields{"whenDeleted": retain, "whenScaled": retain}}
	changed := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name}}
	if err := merge(ctx, k.client, changed, fields{"spec": policy}); err != nil {
		return client.IgnoreNotFound(err)
	}
	// A controller that has not seen the policy yet could make it the claims' owner again. One that takes longer is not running.
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, policyTimeout, true, func(ctx context.Context) (bool, error) {
		err := k.client.Get(ctx, client.ObjectKeyFromObject(set), changed)
		return changed.Status.ObservedGeneration >= changed.Generation, err
	})
	for _, claim := range owned {
		obj := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name}}
		if err := merge(ctx, k.client, obj, fields{"metadata": fields{"ownerReferences": nil}}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return k.delete(ctx, set)
}

func (k Keeper) delete(ctx context.Context, live client.Object) error {
	err := k.client.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())},
		client.PropagationPolicy(metav1.DeletePropagationBackground))
	return client.IgnoreNotFound(err)
}

// User names a workload or a Pod that uses a claim. It is empty if there is none.
func (k Keeper) User(ctx context.Context, claim v1alpha1.VolumeClaim) (string, error) {
	for _, list := range append(workloadKinds(), &corev1.PodList{}) {
		found, err := listLive(ctx, k.client, list, []string{claim.Namespace})
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(found, func(l contents.Live) bool { return l.Uses(contents.ObjectOf(claim)) }); i >= 0 {
			return found[i].String(), nil
		}
	}
	return "", nil
}

// HasResources reports whether a CRD may have one that passes the test. It does so too if there are too many to look at.
func (k Keeper) HasResources(ctx context.Context, definition v1alpha1.Object, test func(v1alpha1.Object) bool) (bool, error) {
	kind, err := k.client.RESTMapper().KindFor(schema.ParseGroupResource(definition.Name).WithVersion(""))
	if err != nil {
		return false, err
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := k.client.List(ctx, &list, client.Limit(resourcesAtMost)); err != nil {
		return false, err
	}
	return list.Continue != "" || slices.ContainsFunc(list.Items, func(item metav1.PartialObjectMetadata) bool {
		return test(v1alpha1.Object{Group: kind.Group, Kind: kind.Kind, Namespace: item.Namespace, Name: item.Name})
	}), nil
}

// DeleteClaim deletes that very claim, and no later one of its name.
func (k Keeper) DeleteClaim(ctx context.Context, claim v1alpha1.VolumeClaim) error {
	return k.delete(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name, UID: types.UID(claim.UID)},
	})
}

// named returns an object with only its kind and name, or nil if the cluster lacks that kind.
func (k Keeper) named(o v1alpha1.Object) (*metav1.PartialObjectMetadata, error) {
	mapping, err := k.client.RESTMapper().RESTMapping(schema.GroupKind{Group: o.Group, Kind: o.Kind})
	if apimeta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	obj := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}}
	obj.SetGroupVersionKind(mapping.GroupVersionKind)
	return obj, nil
}

// read returns an object's metadata, or nil if it is gone or going. It has no resource version, so a change of its status fails no patch.
func (k Keeper) read(ctx context.Context, o v1alpha1.Object) (*metav1.PartialObjectMetadata, error) {
	live, err := k.named(o)
	if live == nil {
		return nil, err
	}
	if err := k.client.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil || live.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	live.ResourceVersion = ""
	return live, nil
}

// annotateAsSeen annotates an object only if it has not changed since it was seen, and reports whether that is so.
func (k Keeper) annotateAsSeen(ctx context.Context, o v1alpha1.Object, seen metav1.Object, annotations map[string]string) (bool, error) {
	obj, err := k.named(o)
	if obj == nil || seen.GetDeletionTimestamp() != nil {
		return err != nil, err
	}
	obj.Namespace = seen.GetNamespace()
	obj.UID = seen.GetUID()
	obj.ResourceVersion = seen.GetResourceVersion()
	err = k.annotate(ctx, obj, annotations)
	return !apierrors.IsConflict(err) && !apierrors.IsNotFound(err), err
}

// annotate applies the annotations under a field manager of the environment's own. So taking them
// back leaves those that a chart or another environment has set too.
func (k Keeper) annotate(ctx context.Context, live *metav1.PartialObjectMetadata, annotations map[string]string) error {
	m := manifest{
		TypeMeta: live.TypeMeta,
		// The UID keeps an object that has just gone from being made anew.
		ObjectMeta: metav1.ObjectMeta{
			Namespace: live.Namespace, Name: live.Name, UID: live.UID, ResourceVersion: live.ResourceVersion, Annotations: annotations,
		},
	}
	manager := fmt.Sprintf("%s-keep-%s", render.Manager, k.namespace)
	return sendPatch(ctx, k.client, live, types.ApplyPatchType, m, client.FieldOwner(manager), client.ForceOwnership)
}
