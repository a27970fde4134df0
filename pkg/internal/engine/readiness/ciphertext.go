package readiness

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// sopsValue starts each value that SOPS has encrypted.
const sopsValue = "ENC[AES256_GCM,data:"

// sopsFile matches the checksum of an encrypted file, in each of its formats.
var sopsFile = regexp.MustCompile(`mac"? *[:=] *"?` + regexp.QuoteMeta(sopsValue))

// ciphertext names a key or a variable that was applied without being decrypted. It is empty if there is none.
func ciphertext(obj metav1.Object) string {
	if pod := PodSpec(obj); pod != nil {
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			if i := slices.IndexFunc(c.Env, func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Value, sopsValue) }); i >= 0 {
				return "variable " + c.Env[i].Name
			}
		}
	}
	o, ok := obj.(*unstructured.Unstructured)
	if !ok || o.GetAPIVersion() != "v1" {
		return ""
	}
	data, _, _ := unstructured.NestedStringMap(o.Object, "data")
	for _, key := range slices.Sorted(maps.Keys(data)) {
		value := data[key]
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && o.GetKind() == "Secret" {
			value = string(decoded)
		}
		if strings.HasPrefix(value, sopsValue) || sopsFile.MatchString(value) {
			return "key " + key
		}
	}
	return ""
}

// PodSpec returns that of a workload, a Job or a CronJob, and otherwise nil.
func PodSpec(obj metav1.Object) *corev1.PodSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template.Spec
	case *appsv1.StatefulSet:
		return &o.Spec.Template.Spec
	case *appsv1.DaemonSet:
		return &o.Spec.Template.Spec
	case *batchv1.Job:
		return &o.Spec.Template.Spec
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template.Spec
	}
	return nil
}
