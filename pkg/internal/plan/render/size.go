package render

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

const (
	// maxObject is etcd's default limit of 1.5 MiB on a request, less room for a status.
	maxObject = 1536<<10 - 64<<10
	// managedField is what Kubernetes adds to a field's name, to note who manages it.
	managedField = len(`"f:":{},`)
	// surelyFits is a size up to which no limit can be reached.
	surelyFits = validation.TotalAnnotationSizeLimitB
)

// Oversized describes each object of a plan that Kubernetes would refuse for its size.
// One that is delivered as it is does not count, so that it blocks no other change.
func Oversized(plan engine.Plan, delivered engine.Inventory) (problems []string) {
	for _, n := range plan.Nodes {
		if len(n.Spec) <= surelyFits || delivered[n.ID].Digest == n.Digest {
			continue
		}
		switch n.Kind {
		case nodekind.Object:
			if excess := excess(n.Spec); excess != "" {
				problems = append(problems, fmt.Sprintf("%s %s; %s", subject(plan, n, string(n.ID)), excess, remedy(n)))
			}
		case nodekind.Artifact:
			objects, _ := Served(n) // It has just been encoded.
			for _, key := range slices.Sorted(maps.Keys(objects)) {
				if excess := excess(objects[key]); excess != "" {
					problems = append(problems, fmt.Sprintf("%s %s; split it, or make it smaller", subject(plan, n, key), excess))
				}
			}
		}
	}
	return problems
}

// subject names one of n's objects, with the first component that needs it.
func subject(plan engine.Plan, n engine.Node, object string) string {
	if n.Component != "" {
		return "component " + n.Component + ": " + object
	}
	i := slices.IndexFunc(plan.Nodes, func(dependent engine.Node) bool { return slices.Contains(dependent.After, n.ID) })
	if i < 0 || n.Stage != engine.StageSource {
		return object
	}
	return subject(plan, plan.Nodes[i], object)
}

func remedy(n engine.Node) string {
	switch {
	case n.ID.Kind() == helmv2.HelmReleaseKind:
		return "make helm.values smaller, as by moving large files into the chart"
	case n.Stage == engine.StageRelease:
		return "make its patches and substitutions smaller, as by moving them into the source"
	}
	return "make it smaller"
}

// excess says which limit an object is over. It is empty if there is none.
func excess(data []byte) string {
	obj := decoded(data)
	over := func(what string, size, limit int) string {
		return fmt.Sprintf("is too large: %s %d KiB, and Kubernetes allows %d KiB", what, (size+1023)>>10, limit>>10)
	}
	if size := len(data) + managedFields(obj.Object); size > maxObject {
		return over("it would take", size, maxObject)
	}
	if size := textSize(obj.GetAnnotations()); size > validation.TotalAnnotationSizeLimitB {
		return over("its annotations take", size, validation.TotalAnnotationSizeLimitB)
	}
	switch kind := obj.GroupVersionKind(); {
	case kind.Group == "" && kind.Kind == "ConfigMap":
		if size := configMapSize(data); size > corev1.MaxSecretSize {
			return over("its data takes", size, corev1.MaxSecretSize)
		}
	case kind.Group == helmv2.GroupVersion.Group:
		if size := packedSize(data); size > corev1.MaxSecretSize {
			return over("the Secret in which Helm keeps its values would take", size, corev1.MaxSecretSize)
		}
	}
	return ""
}

// managedFields estimates the list of a value's fields that a server-side apply stores with it. Most lists count as one field.
func managedFields(value any) (size int) {
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		size += len(name) + managedField + managedFields(field)
		if nested, _ := field.(map[string]any); len(nested) > 0 {
			size += len(`".":{},`)
		}
	}
	return size
}

func textSize(entries map[string]string) (size int) {
	for key, value := range entries {
		size += len(key) + len(value)
	}
	return size
}

func configMapSize(data []byte) (size int) {
	var c corev1.ConfigMap
	_ = json.Unmarshal(data, &c) // One of another shape is refused for that.
	for _, value := range c.Data {
		size += len(value)
	}
	for _, value := range c.BinaryData {
		size += len(value)
	}
	return size
}

// packedSize is that of data in Helm's storage.
func packedSize(data []byte) int {
	var packed bytes.Buffer
	// Writing to memory does not fail.
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(data)
	_ = packer.Close()
	return base64.StdEncoding.EncodedLen(packed.Len())
}
