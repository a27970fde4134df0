package rendering

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// shortestCopy is the length from which a Secret's value in another object is taken for a copy, and not for chance.
const shortestCopy = 8

// knownSecrets are those of a namespace. An earlier release may have copied their values into any of its objects.
type knownSecrets struct {
	objects []*unstructured.Unstructured
	sensitive.Masker
}

func know(secrets []unstructured.Unstructured) (k knownSecrets) {
	var forms []string
	for _, secret := range secrets {
		k.objects = append(k.objects, &secret)
		data, _, _ := unstructured.NestedStringMap(secret.Object, "data")
		for _, text := range data {
			value, _ := base64.StdEncoding.DecodeString(text) // The API server has checked it.
			forms = slices.AppendSeq(forms, sensitive.Forms(string(value), strings.TrimSpace))
		}
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return len(form) < shortestCopy })
	k.Masker = sensitive.Known{}.WithSecrets(forms...).Masker()
	return k
}
