package render

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Account is the ServiceAccount that Flux impersonates. The quota and limits share its name.
const Account = "stackbridge"

// AnnotationPodSecurity asks for at least this level. The label itself is not rendered, because
// applying it would loosen a stricter one that somebody else has given the namespace.
const AnnotationPodSecurity = "stackbridge.dev/pod-security"

// NamespaceID is the node of the namespace itself.
func NamespaceID(namespace string) engine.ID { return engine.ID("Namespace/" + namespace) }

// ClusterAccessID is the node that gives the environment in a namespace access to the whole cluster.
func ClusterAccessID(namespace string) engine.ID {
	return engine.ID("ClusterRoleBinding/" + Shorten("stackbridge:"+namespace))
}

// namespace adds the namespace, its policy, and Flux's access to it.
func (b *builder) namespace() {
	ns := b.env.Namespace
	core := corev1.SchemeGroupVersion

	namespace := b.object(core, "Namespace", ns.Name, nil)
	namespace.Namespace = ""
	namespace.Labels = ns.Labels
	// Whatever applies this object, only the ordered teardown may delete it.
	namespace.Annotations = with(ns.Annotations, map[string]string{annotationPrune: "disabled"})
	if b.env.Shard != "" {
		namespace.Annotations[annotationShard] = b.env.Shard
	}
	if ns.PodSecurity != "" {
		namespace.Annotations[AnnotationPodSecurity] = string(ns.PodSecurity)
	}
	home := b.add(namespace, engine.Node{Stage: engine.StageAccess})

	access := engine.Node{Stage: engine.StageAccess, After: []engine.ID{home}}
	b.access = []engine.ID{
		home,
		b.add(b.object(core, "ServiceAccount", Account, nil), access),
		// A binding's role cannot change, so each role has a binding of its own name.
		b.add(b.binding("RoleBinding", b.env.Role, b.env.Role), access),
	}
	if b.env.Access == v1alpha1.AccessCluster {
		id := ClusterAccessID(ns.Name)
		binding := b.binding(id.Kind(), id.Name(), "cluster-admin")
		binding.Namespace = ""
		b.access = append(b.access, b.add(binding, access))
	}

	policy := access
	policy.Restricts = true
	if len(ns.Quota) > 0 {
		b.add(b.object(core, "ResourceQuota", Account, corev1.ResourceQuotaSpec{Hard: ns.Quota}), policy)
	}
	if len(ns.Limits) > 0 {
		b.add(b.object(core, "LimitRange", Account, corev1.LimitRangeSpec{Limits: ns.Limits}), policy)
	}
}

func (b *builder) binding(kind, name, role string) object {
	obj := b.object(rbacv1.SchemeGroupVersion, kind, Shorten(name), nil)
	obj.RoleRef = &rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role}
	obj.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: Account, Namespace: b.env.Namespace.Name}}
	return obj
}

// LabelShard picks the controllers that serve a Flux object.
const LabelShard = "sharding.fluxcd.io/key"

// annotationShard records an environment's shard on its Namespace. Only that
// speaks for all of it: during a move, its Flux objects are on two shards.
const annotationShard = "stackbridge.dev/shard"

// Shard gives that of the environment whose inventory has the given entries.
func Shard(entries []engine.Entry) string {
	var namespace metav1.PartialObjectMetadata
	for _, e := range entries {
		if strings.HasPrefix(string(e.ID), "Namespace/") {
			_ = json.Unmarshal(e.Spec, &namespace) // What cannot be read names no shard.
		}
	}
	return namespace.Annotations[annotationShard]
}

func isFlux(apiVersion string) bool { return strings.Contains(apiVersion, ".toolkit.fluxcd.io/") }
