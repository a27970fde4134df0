package readiness

import (
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// deployers are the field managers that apply a release. One that was taken over still has Helm's own.
var deployers = []string{"helm-controller", "kustomize-controller", "helm"}

// MayBeEdited is false if [EditedImages] and [Stopped] find nothing in an object's managed fields, so that a watch can drop those.
func MayBeEdited(obj metav1.Object) bool {
	fields := obj.GetManagedFields()
	setsImage := func(entry metav1.ManagedFieldsEntry) bool { return !byDeployer(entry) && mentions(entry, "image") }
	return slices.ContainsFunc(fields, byDeployer) && (slices.ContainsFunc(fields, setsImage) || Stopped(obj))
}

// EditedImages lists the images that somebody else has given to containers of a release. A container that they have added does not count.
func EditedImages(obj metav1.Object) (images []string) {
	pod, fields := PodSpec(obj), obj.GetManagedFields()
	if pod == nil || !MayBeEdited(obj) {
		return nil
	}
	var applied metav1.Time
	released, edited := map[string]bool{}, map[string]bool{}
	for _, entry := range fields {
		if at := ptr.Deref(entry.Time, metav1.Time{}); byDeployer(entry) {
			addContainers(released, entry)
			if applied.Before(&at) {
				applied = at
			}
		}
	}
	for _, entry := range fields {
		// An owner from before the last apply has the image that the release has too.
		if !byDeployer(entry) && !entry.Time.Before(&applied) {
			addContainers(edited, entry)
		}
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		if ownsImage, isReleased := released[c.Name]; isReleased && !ownsImage && edited[c.Name] {
			images = append(images, c.Image)
		}
	}
	return images
}

// Stopped reports whether a workload was scaled to zero, and neither its release nor a controller answers for that.
// Kubernetes records no manager where that is done through the scale subresource.
func Stopped(obj metav1.Object) bool {
	var replicas *int32
	switch o := obj.(type) {
	case *appsv1.Deployment:
		replicas = o.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = o.Spec.Replicas
	}
	answers := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status" && !strings.HasPrefix(entry.Manager, "kubectl") && mentions(entry, "replicas")
	}
	fields := obj.GetManagedFields()
	return ptr.Deref(replicas, 1) == 0 && slices.ContainsFunc(fields, byDeployer) && !slices.ContainsFunc(fields, answers)
}

func byDeployer(entry metav1.ManagedFieldsEntry) bool {
	return slices.Contains(deployers, entry.Manager)
}

func mentions(entry metav1.ManagedFieldsEntry, field string) bool {
	return entry.FieldsV1 != nil && strings.Contains(string(entry.FieldsV1.GetRawBytes()), `"f:`+field+`"`)
}

// fieldSet is the tree of the fields that a manager owns.
type fieldSet map[string]fieldSet

// addContainers notes each container that a manager has a say in, and whether that includes its image.
func addContainers(images map[string]bool, entry metav1.ManagedFieldsEntry) {
	var owned fieldSet
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
		return
	}
	if job, ok := owned["f:spec"]["f:jobTemplate"]; ok {
		owned = job
	}
	pod := owned["f:spec"]["f:template"]["f:spec"]
	for _, containers := range []fieldSet{pod["f:initContainers"], pod["f:containers"]} {
		for key, fields := range containers {
			var container struct{ Name string }
			_ = json.Unmarshal([]byte(strings.TrimPrefix(key, "k:")), &container) // What is no container gets no name.
			images[container.Name] = images[container.Name] || fields["f:image"] != nil
		}
	}
}
