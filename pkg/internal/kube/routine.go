package kube

import (
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// routine reports whether an update only shows helm-controller looking at a Ready release,
// which it reports twice in each interval. No status depends on that.
func routine(old, updated any) bool {
	before, wasRelease := old.(*helmv2.HelmRelease)
	after, isRelease := updated.(*helmv2.HelmRelease)
	return wasRelease && isRelease && apimeta.IsStatusConditionTrue(after.Status.Conditions, meta.ReadyCondition) &&
		reflect.DeepEqual(withoutProgress(*before), withoutProgress(*after))
}

func withoutProgress(release helmv2.HelmRelease) helmv2.HelmRelease {
	release.ResourceVersion = ""
	release.Status.Conditions = slices.DeleteFunc(slices.Clone(release.Status.Conditions), func(c metav1.Condition) bool {
		return c.Type == meta.ReconcilingCondition && c.Reason == meta.ProgressingReason
	})
	return release
}
