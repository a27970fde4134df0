package delivery

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

// Inspect reads what a health check lacks. A fresh answer that it already has is not read again.
// It reports whether all that it has read is watched, so that a change will wake the environment.
func (d *Driver) Inspect(ctx context.Context, check *contents.HealthCheck) (watched bool) {
	mirrored := d.Mirrors.Follow(check.Namespace, slices.DeleteFunc(check.Contents.Releases().Objects(), contents.IsLive))
	answers, watched := map[v1alpha1.Object]contents.Answer{}, true
	for _, question := range check.Questions() {
		obj, isMirrored := mirrored[question.Object]
		switch earlier := check.Answers[question.Object]; {
		case earlier.Fresh && question.Fresh:
			answers[question.Object] = earlier
		case obj != nil && !question.Fresh:
			answers[question.Object] = contents.Answer{Object: obj}
		default:
			// A watch that lacks an object may only be late.
			answers[question.Object] = d.answer(ctx, check.Namespace, question)
		}
		covered := isMirrored || contents.IsLive(question.Object) && d.caches(ctx, question.Object)
		watched = watched && covered && !answers[question.Object].Hidden
	}
	check.Answers = answers
	check.Removed = d.RemovedJobs.In(check.Namespaces(check.Contents))

	check.Pods = nil
	for _, namespace := range check.PodNamespaces() {
		// Without its Pods, a shortfall is judged by how long it lasts.
		var pods corev1.PodList
		_ = d.Live.List(ctx, &pods, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		check.Pods = append(check.Pods, pods.Items...)
	}
	return watched
}

func (d *Driver) caches(ctx context.Context, object v1alpha1.Object) bool {
	_, err := read(ctx, d.Cache, object.Kind, object.Namespace, object.Name)
	return !uncached(err)
}

// answer reads an object from the API server.
func (d *Driver) answer(ctx context.Context, namespace string, q contents.Question) contents.Answer {
	obj, err := d.readContent(ctx, namespace, q.Object)
	switch {
	case err == nil:
		return contents.Answer{Object: obj, Fresh: q.Fresh}
	case apierrors.IsNotFound(err) && q.Kind == "Job" && contents.IsLive(q.Object):
		return contents.Answer{Object: d.jobFromEvents(ctx, q.Object), Fresh: q.Fresh}
	}
	return contents.Answer{Hidden: !apierrors.IsNotFound(err) && !apimeta.IsNoMatchError(err), Fresh: q.Fresh}
}

// readContent gives a typed object for the kinds that the cache has, and otherwise an unstructured one. It reads as
// the environment in the namespace. Where that is refused, the server's own rights do for what is in a namespace.
func (d *Driver) readContent(ctx context.Context, namespace string, object v1alpha1.Object) (obj client.Object, err error) {
	account := d.Accounts.In(namespace)
	mapping, err := account.RESTMapper().RESTMapping(schema.GroupKind{Group: object.Group, Kind: object.Kind})
	if err != nil {
		return nil, err
	}
	obj = &unstructured.Unstructured{}
	obj.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
	if contents.IsLive(object) {
		if obj, err = kube.New(object.Kind); err != nil {
			return nil, err
		}
	}
	key := client.ObjectKey{Namespace: object.Namespace, Name: object.Name}
	err = account.Get(ctx, key, obj)
	if apierrors.IsForbidden(err) && mapping.Scope.Name() == apimeta.RESTScopeNameNamespace {
		err = d.Accounts.Server().Get(ctx, key, obj)
	}
	return obj, err
}

// jobFromEvents covers a Job that came and went while no server was watching. It is nil if nothing tells of it.
func (d *Driver) jobFromEvents(ctx context.Context, job v1alpha1.Object) metav1.Object {
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.kind": job.Kind, "involvedObject.name": job.Name}
	if err := d.Live.List(ctx, &events, client.InNamespace(job.Namespace), about); err != nil || len(events.Items) == 0 {
		return nil
	}
	return readiness.JobFromEvents(events.Items)
}
