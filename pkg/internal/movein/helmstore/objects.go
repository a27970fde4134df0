package helmstore

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
		case artifact.ClusterWide(obj.Kind),
			obj.Metadata.Namespace == "" && obj.Kind != "Cluster" && strings.HasPrefix(obj.Kind, "Cluster"):
			obj.Metadata.Namespace = ""
		default:
			obj.Metadata.Namespace = cmp.Or(obj.Metadata.Namespace, r.Namespace)
		}
		objects = append(objects, obj)
	}
}

// separator is what Helm splits a manifest at.
var separator = regexp.MustCompile(`(?m)^---`)

// Omit returns the newest of a release's Secrets without the objects that match, so that an uninstall leaves those.
// It is nil if there is nothing to take out.
func Omit(secrets []corev1.Secret, match func(Object) bool) (*corev1.Secret, error) {
	release, err := Latest(secrets)
	if release == nil {
		return nil, err
	}
	documents := separator.Split(release.Manifest, -1)
	rest := slices.DeleteFunc(slices.Clone(documents), func(document string) bool {
		return slices.ContainsFunc((&Release{Namespace: release.Namespace, Manifest: document}).Objects(), match)
	})
	if len(rest) == len(documents) {
		return nil, nil
	}

	secret := new(slices.MaxFunc(secrets, byVersion)).DeepCopy()
	var fields map[string]json.RawMessage
	if err := decode(secret.Data["release"], &fields); err != nil {
		return nil, errors.New("a Helm release cannot be read again")
	}
	fields["manifest"], _ = json.Marshal(strings.Join(rest, "---")) // It is only text.
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	err = errors.Join(json.NewEncoder(packer).Encode(fields), packer.Close())
	secret.Data["release"] = base64.StdEncoding.AppendEncode(nil, packed.Bytes())
	return secret, err
}

// Maker names the Helm release, ResourceSet or controller that makes obj, if one does.
// Unlike a Kustomization, none of them can be told to leave it alone.
func Maker(obj metav1.Object) string {
	if name := obj.GetAnnotations()["meta.helm.sh/release-name"]; name != "" {
		return "the Helm release " + name
	}
	if name := obj.GetLabels()["resourceset.fluxcd.controlplane.io/name"]; name != "" {
		return "the ResourceSet " + name
	}
	if owner := metav1.GetControllerOf(obj); owner != nil {
		return owner.Kind + " " + owner.Name
	}
	return ""
}
