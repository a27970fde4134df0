package contents

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

const (
	kindClaim         = "PersistentVolumeClaim"
	kindStatefulSet   = "StatefulSet"
	kindJob           = "Job"
	kindNamespace     = "Namespace"
	kindDefinition    = "CustomResourceDefinition"
	annotationRelease = "meta.helm.sh/release-name"
	annotationHook    = "helm.sh/hook"
)

// Live is what is known of a workload or a claim in the cluster.
type Live struct {
	v1alpha1.Object
	meta   metav1.Object
	pod    *corev1.PodSpec
	claims []corev1.PersistentVolumeClaim
}

// Read describes a workload, a Pod or a claim. It reports false for other kinds, for what is being deleted,
// and for a Pod's ephemeral volume, which holds nothing that is meant to last.
func Read(obj metav1.Object) (Live, bool) {
	l := Live{Object: v1alpha1.Object{Namespace: obj.GetNamespace(), Name: obj.GetName()}, meta: obj, pod: readiness.PodSpec(obj)}
	switch o := obj.(type) {
	case *appsv1.Deployment:
		l.Group = appsv1.GroupName
		l.Kind = "Deployment"
	case *appsv1.StatefulSet:
		l.Group = appsv1.GroupName
		l.Kind = kindStatefulSet
		l.claims = o.Spec.VolumeClaimTemplates
	case *appsv1.DaemonSet:
		l.Group = appsv1.GroupName
		l.Kind = "DaemonSet"
	case *batchv1.Job:
		l.Group = batchv1.GroupName
		l.Kind = kindJob
	case *batchv1.CronJob:
		l.Group = batchv1.GroupName
		l.Kind = "CronJob"
	case *corev1.Pod:
		l.Kind = "Pod"
		l.pod = &o.Spec
	case *corev1.PersistentVolumeClaim:
		if owner := l.owner(); owner.Kind == "Pod" && strings.HasPrefix(l.Name, owner.Name+"-") {
			return l, false
		}
		l.Kind = kindClaim
	}
	return l, l.Kind != "" && obj.GetDeletionTimestamp() == nil
}

// IsLive matches the kinds that [LiveState.Live] has.
func IsLive(o v1alpha1.Object) bool { return isWorkload(o) || o.Group == "" && o.Kind == kindClaim }

func isWorkload(o v1alpha1.Object) bool {
	return o.Group == appsv1.GroupName && slices.Contains([]string{"Deployment", kindStatefulSet, "DaemonSet"}, o.Kind) ||
		o.Group == batchv1.GroupName && (o.Kind == kindJob || o.Kind == "CronJob")
}

// Annotations returns those of an object's annotations that this package reads. A watch may drop the others.
func Annotations(all map[string]string) map[string]string {
	return Only(all, func(key, _ string) bool { return key == annotationHook || key == annotationRelease || SaysKeep(key) })
}

// Only returns the matching labels or annotations. It is nil if there are none, which is what most watched objects then hold.
func Only(all map[string]string, match func(key, value string) bool) (some map[string]string) {
	for key, value := range all {
		if match(key, value) {
			if some == nil {
				some = map[string]string{}
			}
			some[key] = value
		}
	}
	return some
}

// Uses reports whether a workload mounts a claim, or would make it for one of its Pods.
func (l Live) Uses(claim v1alpha1.Object) bool {
	mounts := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	}
	return l.makes(claim) || l.pod != nil && l.Namespace == claim.Namespace && slices.ContainsFunc(l.pod.Volumes, mounts)
}

// makes reports whether a claim has the name that a StatefulSet gives one of its own.
func (l Live) makes(claim v1alpha1.Object) bool {
	return l.Namespace == claim.Namespace && slices.ContainsFunc(l.claims, func(template corev1.PersistentVolumeClaim) bool {
		ordinal, ok := strings.CutPrefix(claim.Name, template.Name+"-"+l.Name+"-")
		_, err := strconv.ParseUint(ordinal, 10, 32)
		return ok && err == nil
	})
}

func (l Live) images() (images []string) {
	if l.pod != nil {
		for _, c := range slices.Concat(l.pod.InitContainers, l.pod.Containers) {
			images = append(images, c.Image)
		}
	}
	return images
}

func (l Live) owner() v1alpha1.Object {
	owners := l.meta.GetOwnerReferences()
	if len(owners) == 0 {
		return v1alpha1.Object{}
	}
	group := schema.FromAPIVersionAndKind(owners[0].APIVersion, "").Group
	return v1alpha1.Object{Group: group, Kind: owners[0].Kind, Namespace: l.Namespace, Name: owners[0].Name}
}

// parents lists an object's owner, and the releases that Flux's labels name. A component can have one of those among its objects.
func (l Live) parents() (parents []v1alpha1.Object) {
	if owner := l.owner(); owner.Kind != "" {
		parents = append(parents, owner)
	}
	for _, kind := range slices.Sorted(maps.Keys(labelGroups)) {
		labels, group := l.meta.GetLabels(), labelGroups[kind]
		if name := labels[group+"/name"]; name != "" {
			parents = append(parents, v1alpha1.Object{Group: group, Kind: kind, Namespace: labels[group+"/namespace"], Name: name})
		}
	}
	return parents
}

func (l Live) claim(component string) v1alpha1.VolumeClaim {
	return v1alpha1.VolumeClaim{Namespace: l.Namespace, Name: l.Name, UID: string(l.meta.GetUID()), Component: component, Owner: l.owner()}
}

// labelGroups has the prefix of the labels with which each kind of release marks what it applies.
var labelGroups = map[string]string{
	helmv2.HelmReleaseKind: helmv2.GroupVersion.Group, kustomizev1.KustomizationKind: kustomizev1.GroupVersion.Group,
}

// IsRelease matches the nodes through which Flux makes other objects.
func IsRelease(id engine.ID) bool { return labelGroups[id.Kind()] != "" }

// releaseSpec is what this package reads of a HelmRelease or a Kustomization.
type releaseSpec struct {
	TargetNamespace, ReleaseName string
	Force                        bool
	Prune                        *bool
	Install                      helmv2.Install
	Upgrade                      helmv2.Upgrade
	HealthCheckExprs             []kustomize.CustomHealthCheck
}

func specOf(n engine.Node) releaseSpec {
	var release struct{ Spec releaseSpec }
	_ = json.Unmarshal(n.Spec, &release) // It was rendered from Flux's types.
	return release.Spec
}

// AppliedBy reports whether Flux's labels on an object name a release in the given namespace.
func AppliedBy(obj metav1.Object, namespace string, release engine.ID) bool {
	labels, group := obj.GetLabels(), labelGroups[release.Kind()]
	return group != "" && labels[group+"/namespace"] == namespace && labels[group+"/name"] == release.Name()
}

func claimsAmong(live []Live) []Live {
	return slices.DeleteFunc(slices.Clone(live), func(l Live) bool { return l.Kind != kindClaim })
}
