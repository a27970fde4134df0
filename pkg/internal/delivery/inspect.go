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
	"github.com/stackbridge/stackbridge/pkg/internal/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/readiness"
)

// Inspect reads what an inquiry lacks. A fresh answer that it already has is not read again.
// It reports whether all that it has read is watched, so that a change will wake the environment.
func (o *Objects) Inspect(ctx context.Context, q *contents.Inquiry) (watched bool) {
	mirrored := o.Mirrors.Follow(q.Namespace, slices.DeleteFunc(q.Contents.Releases().Objects(), contents.IsLive))
	answers, watched := map[v1alpha1.Object]contents.Answer{}, true
	for _, question := range q.Questions() {
		obj, isMirrored := mirrored[question.Object]
		switch earlier := q.Answers[question.Object]; {
		case earlier.Fresh && question.Fresh:
			answers[question.Object] = earlier
		case obj != nil && !question.Fresh:
			answers[question.Object] = contents.Answer{Object: obj}
		default:
			// A watch that lacks an object may only be late.
			answers[question.Object] = o.answer(ctx, q.Namespace, question)
		}
		covered := isMirrored || contents.IsLive(question.Object) && o.caches(ctx, question.Object)
		watched = watched && covered && !answers[question.Object].Hidden
	}
	q.Answers, q.Removed, q.Pods = answers, o.RemovedJobs.In(q.Namespaces(q.Contents)), nil

	for _, namespace := range q.PodNamespaces() {
		// Without its Pods, a shortfall is judged by how long it lasts.
		var pods corev1.PodList
		_ = o.Live.List(ctx, &pods, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		q.Pods = append(q.Pods, pods.Items...)
	}
	return watched
}

func (o *Objects) caches(ctx context.Context, object v1alpha1.Object) bool {
	_, err := read(ctx, o.Cache, object.Kind, object.Namespace, object.Name)
	return !uncached(err)
}

// answer reads an object from the API server.
func (o *Objects) answer(ctx context.Context, namespace string, q contents.Question) contents.Answer {
	read := o.readAny
	if contents.IsLive(q.Object) {
		read = o.readTyped
	}
	obj, err := read(ctx, namespace, q.Object)
	if apierrors.IsNotFound(err) && q.Kind == "Job" && contents.IsLive(q.Object) {
		return contents.Answer{Object: o.jobFromEvents(ctx, q.Object), Fresh: q.Fresh}
	}
	if err != nil {
		return contents.Answer{Hidden: !apierrors.IsNotFound(err) && !apimeta.IsNoMatchError(err), Fresh: q.Fresh}
	}
	return contents.Answer{Object: obj, Fresh: q.Fresh}
}

// readTyped acts as the environment only for the kinds that the server may not get by itself.
func (o *Objects) readTyped(ctx context.Context, namespace string, object v1alpha1.Object) (client.Object, error) {
	obj, err := kube.New(object.Kind)
	if err != nil {
		return nil, err
	}
	from := o.Live
	if object.Group != "apps" {
		from = o.Accounts.In(namespace)
	}
	return obj, from.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: object.Name}, obj)
}

func (o *Objects) readAny(ctx context.Context, namespace string, object v1alpha1.Object) (client.Object, error) {
	account := o.Accounts.In(namespace)
	mapping, err := account.RESTMapper().RESTMapping(schema.GroupKind{Group: object.Group, Kind: object.Kind})
	if err != nil {
		return nil, err
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(mapping.GroupVersionKind)
	return obj, account.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: object.Name}, obj)
}

// jobFromEvents covers a Job that came and went while no server was watching. It is nil if nothing tells of it.
func (o *Objects) jobFromEvents(ctx context.Context, job v1alpha1.Object) metav1.Object {
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.kind": job.Kind, "involvedObject.name": job.Name}
	if err := o.Live.List(ctx, &events, client.InNamespace(job.Namespace), about); err != nil || len(events.Items) == 0 {
		return nil
	}
	return readiness.JobFromEvents(events.Items)
}
