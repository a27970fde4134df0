package customresource

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// conditionIn reads back what a status says.
func conditionIn(status v1alpha1.ResourceStatus) condition {
	for _, c := range status.Conditions {
		if c.Status == metav1.ConditionTrue {
			return condition{state(c.Type), c.Reason, c.Message}
		}
	}
	return condition{}
}

// condition gives the one that the resource has, if it is for the present generation.
func (r *resource) condition() condition {
	if r.status.ObservedGeneration != r.object.GetGeneration() {
		return condition{}
	}
	return conditionIn(r.status)
}

// statusWith gives the resource's next status. It equals the present one if there is no news.
func (r *resource) statusWith(v condition) v1alpha1.ResourceStatus {
	status := v1alpha1.ResourceStatus{
		ObservedGeneration:      r.object.GetGeneration(),
		Conditions:              v.conditions(r.status.Conditions, r.object.GetGeneration()),
		LastHandledTakeOver:     r.status.LastHandledTakeOver,
		LastHandledAllowReplace: r.status.LastHandledAllowReplace,
	}
	if r.ours() {
		env := r.stored.Environment
		status.StackVersion = cmp.Or(r.stored.Version, env.StackVersion)
		status.FluxVersion = r.stored.FluxVersion
		status.Revision = env.RequestedRevision
		status.Namespace = env.Namespace
		status.Health = env.Health
		status.URLs = env.URLs
		status.Holds = texts(env.Holds)
		status.SetAside = texts(env.SetAside)
		status.Overrides = overridesIn(env.Overrides)
		status.OverrideCount = len(env.Overrides)
		if env.Promotion != nil {
			status.Promotion = env.Promotion.String()
		}
	}
	// Consent lasts until the resource is stored, whether or not that needed it.
	if annotations := r.object.GetAnnotations(); !r.changed() {
		status.LastHandledTakeOver = annotations[v1alpha1.AnnotationTakeOver]
		status.LastHandledAllowReplace = annotations[v1alpha1.AnnotationAllowReplace]
	}
	return status
}

// overridesIn takes overrides whose secrets are masked.
func overridesIn(overrides []v1alpha1.Override) (shown []v1alpha1.ResourceOverride) {
	for _, o := range overrides {
		// The API server keeps whole seconds, and any more would pass for news.
		item := v1alpha1.ResourceOverride{
			Field: o.Field(), Value: shortened(o.Value), Cause: o.Cause, By: o.By, At: metav1.Unix(o.At.Unix(), 0),
		}
		if o.Covers != nil {
			item.Covers = shortened(o.Covers.Value)
		}
		shown = append(shown, item)
	}
	return shown
}

// shortened keeps a status within what the API server stores.
func shortened(value v1alpha1.Value) string {
	const most = 256
	if text := []rune(string(value)); len(text) > most {
		return string(text[:most]) + "..."
	}
	return string(value)
}

func texts[T fmt.Stringer](items []T) (all []string) {
	for _, item := range items {
		all = append(all, item.String())
	}
	return all
}

// conditions keeps the times of those that hold as before.
func (v condition) conditions(before []metav1.Condition, generation int64) []metav1.Condition {
	conditions := slices.DeleteFunc(slices.Clone(before), func(c metav1.Condition) bool {
		return state(c.Type) != ready && state(c.Type) != v.state
	})
	set := func(s state, status metav1.ConditionStatus) {
		meta.SetStatusCondition(&conditions, metav1.Condition{
			Type: string(s), Status: status, ObservedGeneration: generation, Reason: v.reason, Message: v.message,
		})
	}
	if v.state != ready {
		set(ready, metav1.ConditionFalse)
	}
	set(v.state, metav1.ConditionTrue)
	return conditions
}

// transition reports whether a new status is worth an Event.
func (r *resource) transition(v condition, status v1alpha1.ResourceStatus) bool {
	before := conditionIn(r.status)
	return v.reason != reasonPending &&
		(v.reason != before.reason || status.Revision != r.status.Revision || status.StackVersion != r.status.StackVersion)
}
