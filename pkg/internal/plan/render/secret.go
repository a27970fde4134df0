package render

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// ExternalSecret is the kind that External Secrets Operator serves.
var ExternalSecret = schema.GroupVersionKind{Group: "external-secrets.io", Version: "v1", Kind: "ExternalSecret"}

// ownAPI is the API of what is rendered, but is no Kubernetes object: a driver makes the real thing from it.
var ownAPI, _ = schema.ParseGroupVersion(v1alpha1.APIVersion)

// AnnotationReads lists the environment's stored secrets that a Secret is filled from.
const AnnotationReads = "stackbridge.dev/reads"

// SecretLabels are on every Secret that a component makes. With them, Flux follows one that a release takes values from.
func SecretLabels() map[string]string {
	return map[string]string{"reconcile.fluxcd.io/watch": "Enabled"}
}

// ExternalSecretSpec is the part of that kind's spec that is rendered.
type ExternalSecretSpec struct {
	SecretStoreRef struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"secretStoreRef"`
	RefreshInterval metav1.Duration `json:"refreshInterval"`
	Target          struct {
		Name     string `json:"name"`
		Template struct {
			Type     string            `json:"type"`
			Metadata metav1.ObjectMeta `json:"metadata"`
		} `json:"template"`
	} `json:"target"`
	Data []ExternalSecretData `json:"data"`
}

// ExternalSecretData is one key. Keys are listed, because a lookup by pattern succeeds when it finds nothing.
type ExternalSecretData struct {
	SecretKey string                 `json:"secretKey"`
	RemoteRef v1alpha1.ExternalValue `json:"remoteRef"`
}

func (b *builder) secret(c model.Component) (object, engine.Node) {
	s := c.Secret
	obj, origin := b.object(ownAPI, "Secret", s.Name, s), "a store"
	switch {
	case s.External != nil:
		obj = b.object(ExternalSecret.GroupVersion(), ExternalSecret.Kind, s.Name, externalSecret(s))
		origin = "an ExternalSecret"
	case s.CopyFrom != nil:
		origin = "a copy"
	case s.Generate != nil:
		origin = "generated values"
	}
	if len(s.Reads) > 0 {
		obj.Annotations = map[string]string{AnnotationReads: strings.Join(s.Reads, ", ")}
	}
	node := b.component(c, nodekind.Secret)
	node.Exclusive = "Secret " + s.Name
	node.Identity = node.Exclusive + " from " + origin
	if s.Early {
		node.Stage = engine.StageLogin
	}
	return obj, node
}

// Reads names the stored secrets that a node reads.
func Reads(n engine.Node) []string {
	var obj metav1.PartialObjectMetadata
	if n.Kind != nodekind.Secret || json.Unmarshal(n.Spec, &obj) != nil || obj.Annotations[AnnotationReads] == "" {
		return nil
	}
	return strings.Split(obj.Annotations[AnnotationReads], ", ")
}

func externalSecret(s *model.Secret) (spec ExternalSecretSpec) {
	spec.SecretStoreRef.Kind = "ClusterSecretStore"
	spec.SecretStoreRef.Name = s.External.Store
	spec.RefreshInterval.Duration = s.External.Refresh
	spec.Target.Name = s.Name
	spec.Target.Template.Type = string(s.Type)
	spec.Target.Template.Metadata.Labels = SecretLabels()
	for _, key := range slices.Sorted(maps.Keys(s.External.Data)) {
		spec.Data = append(spec.Data, ExternalSecretData{key, s.External.Data[key]})
	}
	return spec
}
