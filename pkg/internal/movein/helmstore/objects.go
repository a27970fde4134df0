package helmstore

import (
	"cmp"
	"encoding/json"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
)

// Object is as much of a release's object as tells which rights it needs.
type Object struct {
	metav1.TypeMeta
	// Metadata has the namespace that the object goes to, as far as its kind tells.
	Metadata metav1.ObjectMeta
	Rules    []rbacv1.PolicyRule
	RoleRef  rbacv1.RoleRef
}

// Objects lists those of a release, which may be nil, and the hooks that an upgrade runs.
func (r *Release) Objects() (objects []Object) {
	if r == nil {
		return nil
	}
	manifests := []string{r.Manifest}
	for _, hook := range r.Hooks {
		if hook.runsOn("upgrade") {
			manifests = append(manifests, hook.Manifest)
		}
	}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(strings.Join(manifests, "\n---\n")))
	for {
		var document json.RawMessage
		if decoder.Decode(&document) != nil {
			return objects
		}
		var obj Object
		_ = json.Unmarshal(document, &obj) // Other kinds have rules of another shape, and the rest is read all the same.
		switch {
		case obj.Kind == "":
			continue
		// Custom kinds follow a convention, as ClusterIssuer does. A mere Cluster is mostly a database's.
		case artifact.ClusterWide(obj.Kind), obj.Metadata.Namespace == "" && obj.Kind != "Cluster" && strings.HasPrefix(obj.Kind, "Cluster"):
			obj.Metadata.Namespace = ""
		default:
			obj.Metadata.Namespace = cmp.Or(obj.Metadata.Namespace, r.Namespace)
		}
		objects = append(objects, obj)
	}
}
