package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// The label that marks an object as ours.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	Manager        = "stackbridge"
)

// AnnotationSubstitute keeps a parent Kustomization's postBuild out of users' values.
const AnnotationSubstitute = "kustomize.toolkit.fluxcd.io/substitute"

// object is a Kubernetes object without the status that its own Go type would print.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// Spec is the API's own type for the object's kind.
	Spec any `json:"spec,omitempty"`

	RoleRef  *rbacv1.RoleRef  `json:"roleRef,omitempty"`
	Subjects []rbacv1.Subject `json:"subjects,omitempty"`
}

// object starts an object in the environment's namespace.
func (b *builder) object(gv schema.GroupVersion, kind, name string, spec any) object {
	return object{
		TypeMeta:   metav1.TypeMeta{APIVersion: gv.String(), Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: b.env.Namespace.Name},
		Spec:       spec,
	}
}

// add labels obj, seals it with its digest, and makes it the spec of node.
func (b *builder) add(obj object, node engine.Node) engine.ID {
	node.ID = engine.ID(obj.Kind + "/" + obj.Name)
	node.Kind = cmp.Or(node.Kind, nodekind.Object)
	node.Shard = b.env.Shard
	if b.added[node.ID] {
		return node.ID
	}
	obj.Labels = with(obj.Labels, map[string]string{
		LabelManagedBy:            Manager,
		v1alpha1.LabelTenant:      b.env.Tenant,
		v1alpha1.LabelStack:       b.env.Stack,
		v1alpha1.LabelEnvironment: b.env.Name,
	})
	if node.Component != "" {
		obj.Labels[v1alpha1.LabelComponent] = node.Component
	}
	if b.env.Shard != "" && isFlux(obj.APIVersion) {
		obj.Labels[LabelShard] = b.env.Shard
	}
	obj.Annotations = with(obj.Annotations, map[string]string{AnnotationSubstitute: "disabled"})

	node.Digest = "sha256:" + hash(b.encode(obj))
	obj.Annotations[v1alpha1.AnnotationDigest] = node.Digest
	node.Spec = b.encode(obj)

	b.added[node.ID] = true
	b.nodes = append(b.nodes, node)
	return node.ID
}

func (b *builder) encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		b.err = cmp.Or(b.err, fmt.Errorf("encoding an object of %s: %w", b.env.Name, err))
	}
	return data
}

// with returns a new map of both, in which ours wins.
func with(theirs, ours map[string]string) map[string]string {
	merged := make(map[string]string, len(theirs)+len(ours)+1)
	maps.Copy(merged, theirs)
	maps.Copy(merged, ours)
	return merged
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

const (
	// maxName is the longest Helm release name, which also fits in a label.
	maxName    = 53
	suffixSize = 10
)

// Shorten cuts a long name, and keeps it distinct with a hash of the whole.
func Shorten(name string) string {
	if len(name) <= maxName {
		return name
	}
	return hashed(name, []byte(name))
}

// hashed returns prefix, cut to fit, followed by a hash of content.
func hashed(prefix string, content []byte) string {
	prefix = prefix[:min(len(prefix), maxName-suffixSize-1)]
	return strings.TrimRight(prefix, "-") + "-" + hash(content)[:suffixSize]
}
